"""Figures in words: units, intervals, and how sure each is. A `row` is one of `field_summary` or of a layer."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from fieldmap.core.language import Language, translate
from fieldmap.core.layers import Column
from fieldmap.core.units import KG_MU_PER_T_HA, M2_PER_HA, MU_PER_HA

Units = Literal["ha", "mu"]
"""Hectares and t/ha, or mu and kg/mu."""
Row = Mapping[str, Any]

DASH = "–"
CAUSES = {
    "sampling": "chance in the plants that were counted",
    "interpolation": "the ground that was not photographed",
    "review": "how few patches were checked",
    "quadrats": "how few quadrats were counted",
    "harvest": "the weighing of the harvest",
    "model": "the model's error on a farm that it has not seen",
    "scale": "the distance from the camera to the crop",
    "ear_mass": "the mass of grain in an ear",
    "expected_leaves": "how many leaves a watered crop would show",
}
"""The causes in an error budget, as they end the sentence "the largest doubt is"."""
REMEDIES = {
    "sampling": "To narrow it, photograph more of the field.",
    "interpolation": "To narrow it, take more photos, spread over the whole field.",
    "review": "To narrow it, check more patches.",
    "quadrats": "To narrow it, count more quadrats.",
    "harvest": "To narrow it, weigh the harvest of more of the field.",
    "model": "To narrow it, check some patches on the dashboard's Review page.",
    "scale": "To narrow it, fly with overlapping photos, or give the canopy height.",
    "ear_mass": "To narrow it, thresh and weigh samples of ears from across the field.",
    "expected_leaves": "To narrow it, mark a watered reference area in the field.",
}
_IN_MU = {"t/ha": (KG_MU_PER_T_HA, "kg/mu"), "ha": (MU_PER_HA, "mu")}


def usual_units(language: Language) -> Units:
    return "mu" if language == "zh" else "ha"


def shown_unit(unit: str, language: Language = "en", units: Units = "ha") -> tuple[float, str]:
    """What to multiply a stored value by, and the name of the unit that it then has."""
    factor, unit = _IN_MU.get(unit, (1, unit)) if units == "mu" else (1, unit)
    return factor, translate(unit, language)


def label(column: Column, language: Language = "en") -> str:
    """A column's short name: its description up to the first colon or semicolon."""
    return re.split("[:;：；]", translate(column.description, language))[0]


def estimates(columns: Iterable[Column]) -> list[Column]:
    """The columns that have an interval."""
    by_name = {column.name: column for column in columns}
    return [column for name, column in by_name.items() if f"{name}_low" in by_name]


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def format_number(value: float, like: float | None = None) -> str:
    """With as many decimals as a figure of the size of `like` (by default its own) deserves."""
    size = abs(value if like is None else like) or 5
    return f"{value:z.{0 if size >= 100 else 1 if size >= 2 else 2 if size >= 0.1 else 3}f}"


def format_figure(row: Row, name: str, unit: str = "", language: Language = "en", units: Units = "ha") -> str:
    """Such as "7.5 t/ha (6.1–9.2)", or "7.5 t/ha" if the row has no interval, or a dash if it has no value."""
    if is_missing(row.get(name)):
        return DASH
    value, low, high = _numbers(row, name, unit, units)
    if low is None or high is None:
        return _with_unit(value, unit, language, units)
    ends = translate("{low} to {high}", language, low=low, high=high) if low[0] == "-" else f"{low}{DASH}{high}"
    return f"{_with_unit(value, unit, language, units)} ({ends})"


def format_area(area_m2: float, language: Language = "en", units: Units = "ha") -> str:
    return format_figure({"area": area_m2 / M2_PER_HA}, "area", "ha", language, units)


def how_sure(row: Row, name: str, unit: str = "", language: Language = "en", units: Units = "ha") -> str:
    """One sentence: the figure's likely range and the largest cause of doubt. Empty if it has no interval."""
    if any(is_missing(row.get(name + end)) for end in ("", "_low", "_high")):
        return ""
    _, low, high = _numbers(row, name, unit, units)
    ends = {"low": low, "high": _with_unit(str(high), unit, language, units)}
    cause = largest_cause(row, name)
    if cause is None:
        return translate("The true figure is very likely between {low} and {high}.", language, **ends)
    return translate(
        "The true figure is very likely between {low} and {high}; the largest doubt is {cause}.",
        language,
        cause=translate(CAUSES.get(cause, cause.replace("_", " ")), language),
        **ends,
    )


def remedy(cause: str, language: Language = "en") -> str:
    """One sentence on what would shrink that cause of error. Empty if there is none to give."""
    return translate(REMEDIES.get(cause, ""), language)


def largest_cause(row: Row, name: str) -> str | None:
    budget = budget_of(row, name)
    return max(budget, key=lambda cause: budget[cause]) if any(budget.values()) else None


def budget_of(row: Row, name: str) -> dict[str, float]:
    """The figure's standard errors by cause."""
    budget = row.get("budget")
    return json.loads(budget).get(name, {}) if isinstance(budget, str) else {}


def _numbers(row: Row, name: str, unit: str, units: Units) -> tuple[str, str | None, str | None]:
    factor, _ = shown_unit(unit, "en", units)
    value, low, high = row[name], row.get(f"{name}_low"), row.get(f"{name}_high")
    if low is None or high is None or math.isnan(low + high):
        return str(value) if isinstance(value, int) and factor == 1 else format_number(value * factor), None, None
    like = factor * max(abs(value), (high - low) / 2)
    return format_number(value * factor, like), format_number(low * factor, like), format_number(high * factor, like)


def _with_unit(number: str, unit: str, language: Language, units: Units) -> str:
    _, unit = shown_unit(unit, language, units)
    return number + unit if unit in ("", "%", "°") else f"{number} {unit}"
