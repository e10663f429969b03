"""What users can say of a maize field's season."""

import datetime
from pathlib import Path

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.base import Settings
from fieldmap.crops.maize.thermal import LONGEST_GAP_DAYS, Response
from fieldmap.crops.maize.weather import read_weather
from fieldmap.crops.settings import Setting, day, number


def _read_reference(path: Path) -> str:
    """All the file's outlines as one shape, in longitude and latitude."""
    from fieldmap.fields.boundaries import read_fields

    return shapely.union_all([field.boundary for field in read_fields(path)]).wkt


SETTINGS = (
    day("sown", "Sowing date", "sowing date", "planted", "planting date", "播种日期", "播期", "播种期"),
    Setting("weather", "Daily weather", read_weather, ("weather file", "气象", "气象数据", "天气"), "file"),
    Setting("reference", "Well-watered area", _read_reference, ("reference area", "对照区", "参照区"), "file"),
    number("base_temperature", "Base temperature", "°C", (4, 12), "tbase", "基点温度", "下限温度"),
    number("ceiling_temperature", "Ceiling temperature", "°C", (25, 45), "上限温度"),
    number("warmth_to_emerge", "Warmth to emerge", "°C·d", (20, 200), "出苗积温"),
    number("phyllochron", "Phyllochron", "°C·d", (25, 90), "叶热间距", "出叶间隔积温"),
)


def check(settings: Settings) -> None:
    """Faults that show before the flight's date is known."""
    if "weather" in settings:
        if "sown" not in settings:
            raise FieldmapError("A weather table is of no use without the sowing date. Give --sown too.")
        sown = datetime.date.fromisoformat(settings["sown"])
        if Response().thermal_time(settings["weather"], sown, sown + datetime.timedelta(LONGEST_GAP_DAYS + 1)) is None:
            raise FieldmapError(f"The weather table lacks the days from sowing on {sown}. Add them, or correct --sown.")
