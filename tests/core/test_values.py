import contextlib
import datetime
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import column_key, parse_date, parse_dates, parse_degrees, parse_number, parse_numbers


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.5", 1.5),
        ("1,5", 1.5),
        ("0,125", 0.125),
        ("1.234", 1.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234", 1234),
        ("−２．５", -2.5),
        ("2e3", 2000),
        ("25℃", 25),
        (3, 3),
    ],
)
def test_numbers(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "80 cm", "1_0", "1,2,3", "1,234", True, math.inf, None])
def test_not_numbers(text):
    with pytest.raises(FieldmapError):
        parse_number(text)


def test_a_column_settles_its_decimal_mark():
    assert parse_numbers(["1,234", "2,5"]) == [1.234, 2.5]
    assert parse_numbers(["1,234", "2.5"]) == [1234, 2.5]
    assert parse_numbers(["1.234", "2,5"]) == [1234, 2.5]


@pytest.mark.parametrize(
    "text",
    [
        *("2026-05-31", "2026/5/31", "2026.5.31", "2026年5月31日", "20260531", "31/05/2026", "5/31/2026", "31.05.2026"),
        *("31 May 2026", "May 31st, 2026", "31-May-26", "2026-05-31T23:10:00+08:00", "2026:05:31 10:00:00", 46173),
        datetime.datetime(2026, 5, 31, 10),
    ],
)
def test_dates(text):
    assert parse_date(text) == datetime.date(2026, 5, 31)


def test_a_column_settles_its_date_order():
    assert parse_dates(["03/04/2026", "", "13/04/2026"])[:2] == [datetime.date(2026, 4, 3), None]
    assert parse_dates(["03/04/2026", "03/13/2026"])[0] == datetime.date(2026, 3, 4)
    assert parse_dates([f"{day}/05/26" for day in range(1, 20)])[0] == datetime.date(2026, 5, 1)
    assert parse_dates([f"26/05/{day:02}" for day in range(1, 20)])[0] == datetime.date(2026, 5, 1)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["03/04/2026"], "2026-03-04 or 2026-04-03"),
        (["13/04/2026", "04/13/2026"], "another order"),
        (["2026-02-30"], "not a date"),
        (["5月31日"], "not a date"),
    ],
)
def test_unclear_dates_are_refused(column, message):
    with pytest.raises(FieldmapError, match=message):
        parse_dates(column)


@pytest.mark.parametrize(
    "text",
    [
        "32.51",
        "32,51",
        "32°30'36\"N",
        "32°30′36″",
        "N 32 30.6",
        "北纬32度30分36秒",
        "32:30:36",
        "32d30m36s",
        "3.251E+01",
    ],
)
def test_degrees(text):
    assert parse_degrees(text) == pytest.approx(32.51)


@pytest.mark.parametrize("text", ["-0°30'", "0 deg 30' 0.00\" S", "W0.5", "西经0度30分", "0d30m0sS"])
def test_south_and_west_are_negative(text):
    assert parse_degrees(text) == -0.5


@pytest.mark.parametrize("text", ["32°61'", "32.5 30", "32N 118E", "north"])
def test_not_degrees(text):
    with pytest.raises(FieldmapError):
        parse_degrees(text)


def test_column_keys():
    assert column_key(" Ear_Mass (g)") == column_key("ＥＡＲ mass（克）") == "earmass"


@given(st.floats(allow_nan=False, min_value=-1e200, max_value=1e200), st.dates(datetime.date(1900, 1, 1)))
def test_what_python_writes_is_read_back(number, date):
    assert parse_number(repr(number)) == number
    assert parse_date(date.isoformat()) == date


@given(st.lists(st.text() | st.text("0123456789.,-+/: eE°'NS年月may²٣"), min_size=10))
def test_any_text_gives_a_value_or_a_message(texts):
    for text in texts:
        with contextlib.suppress(FieldmapError):
            assert math.isfinite(parse_number(text))
        with contextlib.suppress(FieldmapError):
            assert isinstance(parse_date(text), datetime.date)
        with contextlib.suppress(FieldmapError):
            assert not math.isinf(parse_degrees(text))
