"""What users can say of a paddy."""

from typing import Any

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.settings import Setting, day, number

LIMITS_PCT = {"miss": 5.0, "floating": 3.0, "damaged": 4.0}
"""Defaults, not a standard: those count seedlings, and a drone sees hills."""


def _yes_or_no(given: Any) -> bool:
    word = str(given).strip().casefold()
    if word not in ("true", "yes", "1", "1.0", "是", "false", "no", "0", "0.0", "否"):
        raise FieldmapError(f"'{given}' is neither yes nor no. Give one of them.")
    return word in ("true", "yes", "1", "1.0", "是")


SETTINGS = (
    number("row_spacing", "Row spacing", "m", (0.12, 0.6), "行距"),
    number("hill_spacing", "Hill spacing", "m", (0.08, 0.4), "plant spacing", "株距", "穴距"),
    Setting("all_hills", "Map every hill", _yes_or_no, kind="flag"),
    day("transplanted", "Day of transplanting", "transplanting date", "transplant date", "插秧日期", "移栽日期"),
    number("miss_limit", "Limit of missing hills", "%", (0, 100), "漏插率上限"),
    number("floating_limit", "Limit of floating hills", "%", (0, 100), "漂秧率上限"),
    number("damaged_limit", "Limit of damaged hills", "%", (0, 100), "伤秧率上限"),
)
