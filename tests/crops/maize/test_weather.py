import datetime

import pytest

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.maize.crop import CROP
from fieldmap.crops.maize.settings import check
from fieldmap.crops.maize.thermal import Response
from fieldmap.crops.maize.weather import read_weather
from fieldmap.survey.seasons import parse_settings

JUNE = datetime.date(2026, 6, 1)
thermal_time, leaf_stage = Response().thermal_time, Response().leaf_stage


def read(tmp_path, text):
    (path := tmp_path / "weather.csv").write_text(text, encoding="utf-8")
    return read_weather(path)


@pytest.mark.parametrize(
    "text",
    [
        "date,tmin,tmax\n2026-06-01,20,30\n2026-06-02,5,40",
        "Station 7\n\nDate;Max temp (°C);Min temp (°C)\n02.06.2026;40,0;5,0\n01.06.2026;30,0;20,0",
        "日期,平均气温(℃)\n2026年6月1日,25\n2026年6月2日,21",
        "date,tmin (°F),tmax (°F)\n2026-06-01,68,86\n2026-06-02,41,104",
        "time,temperature_2m_max (°C),temperature_2m_min (°C)\n2026-06-01,30,20\n2026-06-02,40,5",
    ],
)
def test_degree_days_count_between_8_and_34_degrees(tmp_path, text):
    weather = read(tmp_path, text)
    assert [thermal_time(weather, JUNE, JUNE + datetime.timedelta(days)) for days in (1, 2)] == [17, 30]


def test_the_constants_can_be_set(tmp_path):
    given = {"base_temperature": 10, "ceiling_temperature": 30, "warmth_to_emerge": "50", "phyllochron": "40,5"}
    response = Response.of(parse_settings(CROP, given))
    weather = read(tmp_path, "date,tmin,tmax\n2026-06-01,20,30\n2026-06-02,5,40")
    assert response.thermal_time(weather, JUNE, JUNE + datetime.timedelta(2)) == 15 + 10
    assert response.leaf_stage(131)[0] == 3


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("2026-06-01,68,86", "line 2: 68 is no air temperature"),
        ("2026-06-01,-9999,20", "no air temperature"),
        ("2026-06-01,30,20", "lowest temperature is above"),
        ("2026-06-01,20,30\n2026-06-01,21,30", "line 3: 2026-06-01 is listed again"),
        ("2026-06-01,,30", "no day with a temperature"),
    ],
)
def test_doubtful_weather_is_refused(tmp_path, rows, cause):
    with pytest.raises(FieldmapError, match=cause):
        read(tmp_path, "date,tmin,tmax\n" + rows)


@pytest.mark.parametrize(
    ("degrees", "total"),
    [([10, None, None, None, 14, 14], 74), ([10, None, None, None, None, 14], None), ([10] * 3, 60), ([10] * 2, None)],
)
def test_only_short_gaps_are_filled(degrees, total):
    weather = {"first": f"{JUNE}", "celsius": [[day and day + 8] * 2 for day in degrees]}
    assert thermal_time(weather, JUNE, JUNE + datetime.timedelta(6)) == total


def test_weather_needs_a_sowing_date_that_it_covers():
    weather = {"first": f"{JUNE}", "celsius": [[18, 18]] * 30}
    check({"weather": weather, "sown": "2026-06-05"})
    for settings in ({}, {"sown": "2025-06-05"}):
        with pytest.raises(FieldmapError, match="--sown"):
            check({"weather": weather} | settings)


def test_thermal_time_follows_the_real_watered_plants(data):
    """Between 14 April and 9 May they went from 3.70 to 12.04 leaves."""
    weather = read_weather(data / "maize/tables/drought_trial_temperature.csv")
    warmth = thermal_time(weather, datetime.date(2017, 4, 14), datetime.date(2017, 5, 9))
    assert leaf_stage(warmth)[0] - leaf_stage(0)[0] == pytest.approx(8.34, rel=0.15)
