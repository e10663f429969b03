"""Numbers, angles, dates and column names as people type them."""

import datetime
import math
import re
import unicodedata
from collections.abc import Sequence

from fieldmap.core.errors import FieldmapError

LONGEST_VALUE = 80
MISSING = {"", "-", "--", "—", "——", "/", ".", "na", "n/a", "#n/a", "nan", "null", "none", "无", "缺测", "缺失"}
_NUMBER = r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{1} '’]\d{{3}})+|\d+)(?:{0}\d*)?|{0}\d+)(?:[eE][+-]?\d+)?"
_NUMBERS = {".": re.compile(_NUMBER.format(r"\.", ",")), ",": re.compile(_NUMBER.format(",", "."))}
_PART = r"(\d+(?:[.,]\d+)?)"
_SECONDS = rf"(?:{_PART} ?(?:[\"”秒]|['′’]{{2}})?)?"
_ANGLE = re.compile(rf"([+-]?){_PART} ?(?:[°度d: ] ?(?:{_PART} ?(?:['′’分m: ] ?{_SECONDS})?)?)?")
_HEMISPHERE = re.compile(r"[NSEW]|[北南]纬?|[东西]经?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"[t ,]+\d{1,2}[:时].*")


class BadValue(FieldmapError):
    """One value of a column cannot be read. `index` says which."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


def column_key(name: object) -> str:
    """A column's name without case, spacing or a unit in brackets, for comparing."""
    return re.sub(r"[(\[【][^()\[\]【】]*[)\]】]|[\W_]", "", tidy(name).casefold())


def name_key(name: object) -> str:
    """A field's or flight's name without case, odd spaces or full-width forms, for comparing."""
    return " ".join(tidy(name).casefold().split())


def tidy(given: object) -> str:
    """Text with plain digits, spaces and minus signs, as a Chinese keyboard or a word processor does not type them."""
    text = "" if given is None else str(given)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.replace("º", "°")).replace("−", "-").replace("–", "-")
    return text.strip()


def is_missing(given: object) -> bool:
    return tidy(given).casefold() in MISSING


def parse_number(given: object) -> float:
    value = parse_numbers([given])[0]
    if math.isnan(value):
        raise BadValue(f"'{given}' is not a number. Write it like 1.5.")
    return value


def parse_numbers(column: Sequence[object], usual_mark: str | None = None) -> list[float]:
    """A column's numbers, NaN where missing.

    1,234 is read by the decimal mark that the column's other values show, or else by `usual_mark`.
    """
    readings = [{} if is_missing(given) else _number_readings(given) for given in column]
    marks = _shown_marks(readings) or set(usual_mark or "")
    values = []
    for index, (given, reading) in enumerate(zip(column, readings, strict=True)):
        if not reading and not is_missing(given):
            raise BadValue(f"'{shorten(given)}' is not a number. Write it like 1.5.", index)
        if len(set(reading.values())) < 2:
            values.append(next(iter(reading.values()), math.nan))
        elif len(marks) == 1:
            values.append(reading[min(marks)])
        elif not marks and "." in tidy(given):
            values.append(reading["."])
        else:
            small, large = sorted(reading.values(), key=abs)
            raise BadValue(f"'{given}' could be {small:g} or {large:g}. Write {small:.4f} or {large:.0f}.", index)
    return values


def decimal_mark(values: Sequence[object]) -> str | None:
    """The mark that the values show to be the decimal one, if they agree."""
    marks = _shown_marks([_number_readings(given) for given in values])
    return marks.pop() if len(marks) == 1 else None


def _shown_marks(readings: Sequence[dict[str, float]]) -> set[str]:
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def _number_readings(given: object) -> dict[str, float]:
    """The value under each decimal mark that fits."""
    if isinstance(given, int | float) and not isinstance(given, bool):
        return dict.fromkeys(".,", float(given)) if abs(given) < 1e300 else {}
    text = tidy(given).removeprefix("'").removesuffix("°C").rstrip("°% ")
    readings = {}
    for mark, pattern in _NUMBERS.items():
        if len(text) <= LONGEST_VALUE and pattern.fullmatch(text):
            readings[mark] = float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
    return {mark: value for mark, value in readings.items() if math.isfinite(value)}


def parse_degrees(given: object) -> float:
    """A latitude or longitude: 32.5, 32,5, 32°30'00"N, N 32 30.0 or 北纬32度30分. NaN if missing."""
    if is_missing(given):
        return math.nan
    if isinstance(given, float) and math.isfinite(given):
        return given
    text = tidy(given).removeprefix("'").replace("deg", "°")
    text = re.sub(r"(m ?[\d.,]+)s", r"\1", text[: LONGEST_VALUE + 9])  # In 32d30m15s the s is not south.
    if re.fullmatch(r"[+-]?\d(\.\d+)?[eE][+-]?\d\d?", text):
        return float(text)
    sides = _HEMISPHERE.findall(text.upper())
    bare = " ".join(_HEMISPHERE.sub("", text.upper()).lower().split())
    match = _ANGLE.fullmatch(bare) if len(text) <= LONGEST_VALUE and len(sides) < 2 else None
    if match and not re.search(r"\d[eE][+-]?\d", text):
        parts = [float(part.replace(",", ".")) for part in match.groups()[1:] if part]
        if all(part < 60 for part in parts[1:]) and all(part.is_integer() for part in parts[:-1]):
            south_or_west = bool(sides) and sides[0][0] in "SW南西"
            return (-1 if match[1] == "-" or south_or_west else 1) * sum(p / 60**i for i, p in enumerate(parts))
    raise BadValue(f"'{shorten(given)}' is not a latitude or longitude. Write it like 32.51234 or 32°30'44.4\"N.")


def parse_date(given: object) -> datetime.date:
    value = parse_dates([given])[0]
    if value is None:
        raise BadValue(f"'{given}' is not a date. Write it like 2026-05-31.")
    return value


def parse_dates(column: Sequence[object]) -> list[datetime.date | None]:
    """A column's dates, None where missing. 03/04/2026 is read in the order that the column's other dates show."""
    readings = [{} if is_missing(given) else _date_readings(given) for given in column]
    orders = {"ymd", "dmy", "mdy"}
    for index, (given, reading) in enumerate(zip(column, readings, strict=True)):
        if not reading and not is_missing(given):
            raise BadValue(f"'{shorten(given)}' is not a date. Write it like 2026-05-31.", index)
        orders &= set(reading or orders)
        if not orders:
            raise BadValue(f"'{given}' has day and month in another order than above. Write 2026-05-31.", index)
    # Read year first, a month of dd/mm/yy dates would run over thirty years.
    years = {order: {reading[order].year for reading in readings if reading} for order in orders}
    orders = {order for order in orders if len(years[order]) <= 3} or orders
    dates = []
    for index, (given, reading) in enumerate(zip(column, readings, strict=True)):
        meanings = sorted({reading[order] for order in orders if reading})
        if len(meanings) > 1:
            raise BadValue(f"'{given}' could be {' or '.join(map(str, meanings))}. Write it in that form.", index)
        dates.append(meanings[0] if meanings else None)
    return dates


def _date_readings(given: object) -> dict[str, datetime.date]:
    """The date under each order of day, month and year that fits."""
    text = _TIME.sub("", tidy(given)[:LONGEST_VALUE].removeprefix("'").casefold())
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):  # A spreadsheet's count of days, 1982 to 2091.
        text = str(datetime.date(1899, 12, 30) + datetime.timedelta(int(text[:5])))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0)?$", r"\1-\2-\3", text)
    parts = re.findall(r"\d+", text)
    months = [str(_MONTHS.index(word[:3]) + 1) for word in re.findall("[a-z]+", text) if word[:3] in _MONTHS]
    if len(parts) + len(months) != 3 or len(months) > 1:
        return {}
    if months:
        parts.insert(1, months[0])
    if len(parts[0]) == 4 or "年" in text:
        certain = "ymd"
    else:
        certain = "dmy" if months or ("." in text and len(parts[2]) == 4) else ""
    readings = {}
    for order in ("ymd", "dmy", "mdy"):
        year, month, day = (parts[(certain or order).index(letter)] for letter in "ymd")
        try:
            form = "%Y %m %d" if len(year) == 4 else "%y %m %d"
            readings[order] = datetime.datetime.strptime(f"{year} {month} {day}", form).date()
        except ValueError:
            continue
    return readings


def shorten(given: object) -> str:
    """A value as a message can quote it: on one line, and not too long."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(given)[: LONGEST_VALUE + 1])
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "..."
