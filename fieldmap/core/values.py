"""Numbers, dates and column names as people type them."""

import datetime
import re

from fieldmap.core.errors import FieldmapError


def column_key(name: object) -> str:
    """A column's name without case, spacing or a unit in brackets, for comparing."""
    return re.sub(r"[(（\[].*?[)）\]]|[\W_]", "", str(name).casefold())


def parse_number(given: object) -> float:
    try:
        return float(str(given))
    except ValueError as error:
        raise FieldmapError(f"'{given}' is not a number. Write it like 1.5.") from error


def parse_date(given: object) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(given)[:10])
    except ValueError as error:
        raise FieldmapError(f"'{given}' is not a date. Write it like 2026-05-31.") from error
