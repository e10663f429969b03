"""Measurements made on the ground, and the tables that they come in."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from fieldmap.core.coordinates import LONLAT_COLUMNS
from fieldmap.core.errors import FieldmapError
from fieldmap.core.tables import Table, read_table
from fieldmap.crops.settings import VARIETY
from fieldmap.fields.boundaries.outline import NAME_COLUMNS

Kind = Literal["quadrat", "grain", "harvest"]

AMOUNTS: dict[Kind, tuple[str, ...]] = {
    "quadrat": ("ears", "area_m2"),
    "grain": ("ears", "grain_g", "moisture_pct"),
    "harvest": ("harvest_t", "moisture_pct"),
}
"""What each kind of measurement must give."""
ZONES = {
    "low": ("low", "低", "低产", "低产区"),
    "average": ("average", "medium", "middle", "中", "中产", "中产区"),
    "high": ("high", "高", "高产", "高产区"),
}
_LIMITS = {
    "ears": (0, 100_000),
    "area_m2": (0.01, 100),
    "grain_g": (0.1, 200_000),
    "harvest_t": (0.0001, 100_000),
    "moisture_pct": (4, 45),
}
_ALIASES = {
    "ears": ("ear count", "heads", "spikes", "count", "穗数", "有效穗数", "有效穗"),
    "area_m2": ("area", "quadrat area", "面积", "样方面积"),
    "grain_g": ("grain", "grain mass", "grain weight", "mass", "weight", "籽粒重", "粒重", "籽粒重量", "重量"),
    "harvest_t": (
        *("harvest", "harvest kg", "tonnes", "weight", "mass"),
        *("实收产量", "实收重量", "总产量", "重量", "净重"),
    ),
    "moisture_pct": ("moisture", "moisture content", "水分", "含水率", "含水量"),
}
_GRAMS = {"g": 1, "克": 1, "kg": 1e3, "千克": 1e3, "公斤": 1e3, "斤": 500, "t": 1e6, "tonnes": 1e6, "吨": 1e6}
_UNITS: dict[str, dict[str, float]] = {
    "area_m2": {"m2": 1, "m²": 1, "㎡": 1, "平方米": 1, "cm2": 1e-4, "cm²": 1e-4},
    "grain_g": _GRAMS,
    "harvest_t": {unit: grams / 1e6 for unit, grams in _GRAMS.items()},
}


@dataclass(frozen=True)
class Measurement:
    """It names its field, or lies at a place in one. Grain may name only a variety instead."""

    kind: Kind
    field: str | None = None
    variety: str | None = None
    zone: str | None = None
    lonlat: tuple[float, float] | None = None
    ears: float | None = None
    area_m2: float | None = None
    grain_g: float | None = None
    harvest_t: float | None = None
    moisture_pct: float | None = None

    def __post_init__(self) -> None:
        if not (self.field or self.lonlat or (self.variety and self.kind == "grain")):
            raise FieldmapError("A measurement names no field. Give its field.")
        if self.zone not in (None, *ZONES):
            raise FieldmapError(f"'{self.zone}' is not a yield zone. Give low, average or high.")
        for name in AMOUNTS[self.kind]:
            value, (least, most) = getattr(self, name), _LIMITS[name]
            if value is None or not least <= value <= most:
                raise FieldmapError(f"{name} is missing, or outside {least:g} to {most:g}. Check it and its unit.")
        if self.kind == "grain" and not 0.1 * (self.ears or 0) <= (self.grain_g or 0) <= 6 * (self.ears or 0):
            raise FieldmapError("That is not between 0.1 and 6 g of grain an ear. Check the grain's unit and the ears.")
        if self.kind == "quadrat" and (self.ears or 0) > 2500 * (self.area_m2 or 0):
            raise FieldmapError("That is over 2,500 ears/m². Check the quadrat's area.")


def read_measurements(path: Path, kind: Kind) -> list[Measurement]:
    """A CSV or XLSX table with a row for each quadrat, grain sample or load."""
    optional: dict[str, Sequence[str]] = {"field": NAME_COLUMNS}
    if kind == "grain":
        optional |= {"variety": VARIETY.aliases, "zone": ("yield zone", "产量分区", "分区")}
    if kind == "quadrat":
        optional |= LONLAT_COLUMNS
    table = read_table(path, {name: _ALIASES[name] for name in AMOUNTS[kind]}, optional)
    amounts = {name: table.numbers(name) * _unit_factor(table, name) for name in AMOUNTS[kind]}
    if "moisture_pct" in amounts and (amounts["moisture_pct"] < 1).all():
        amounts["moisture_pct"] *= 100  # a spreadsheet stores 13% as 0.13
    texts = {name: table.text(name) for name in ("field", "variety", "zone")}
    measurements = []
    for row, (lon, lat) in enumerate(zip(table.degrees("longitude"), table.degrees("latitude"), strict=True)):
        given: dict[str, Any] = {name: column[row] or None for name, column in texts.items()}
        given |= {name: round(float(column[row]), 9) for name, column in amounts.items()}
        given["zone"] = next((zone for zone in ZONES if texts["zone"][row].lower() in ZONES[zone]), given["zone"])
        try:
            measurements.append(Measurement(kind, lonlat=None if math.isnan(lon + lat) else (lon, lat), **given))
        except FieldmapError as error:
            raise table.error(row, str(error)) from error
    return measurements


def _unit_factor(table: Table, name: str) -> float:
    """From the unit in a column's header, in brackets or after a slash or as its last word, to ours."""
    header = table.headers[name].lower()
    stated = re.search(r"[(（\[/／]\s*(.+?)\s*[)）\]]?$", header)
    unit = stated[1] if stated else re.split(r"[\s_]", header)[-1]
    if name not in _UNITS:
        if stated and name == "ears" and re.search(r"/|m2|m²|㎡|亩|万|ha", unit):
            raise FieldmapError(f"{table.path}: '{header}' is a density. Give the number of ears counted.")
        return 1
    if stated and unit not in _UNITS[name]:
        raise FieldmapError(
            f"{table.path}: the unit of '{header}' is not one of {', '.join(_UNITS[name])}. Convert it."
        )
    return _UNITS[name].get(unit, 1)
