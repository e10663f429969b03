import contextlib
import datetime
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.core import sheets, tables
from fieldmap.core.errors import FieldmapError
from fieldmap.core.tables import read_table
from fieldmap.core.text import decode
from tests.damage import damaged

REQUIRED = {"date": ("日期",), "tmax": ("temp max", "最高气温")}
OPTIONAL = {"rain": ("降水",)}
CLEAN = "date,tmax,site\n2026-05-12,25.5,东田\n2026-05-13,,B\n"


def read(folder, content, encoding="utf-8"):
    path = folder / "weather.csv"
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return read_table(path, REQUIRED, OPTIONAL)


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["气象"], [], ["日期", "最高气温", "site"], [datetime.date(2026, 5, 12), 25.5, "东田"]):
        sheet.append(row)
    sheet.append(["2026/5/13", None, "B", "a note beside the table"])
    book.save(path)
    return path


def assert_clean(table):
    assert table.dates("date") == [datetime.date(2026, 5, 12), datetime.date(2026, 5, 13)]
    np.testing.assert_equal(table.numbers("tmax"), [25.5, np.nan])
    assert table.others == {"site": ["东田", "B"]}
    assert "rain" not in table and table.text("rain") == ["", ""]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "，"),
        "sep=;\nDATE;Temp (max);site\r\n12.05.2026;25,5;东田\r\n13.05.2026;n/a;B\r\n;;\r\n",
        "气象记录\n\n日期,最高气温/℃,site,\n,(℃),,\n2026年5月12日,25.5,东田,\n\n2026年5月13日,-,B,\n合计,25.5,,\n",
        "date    tmax  site\n12/5/2026  25.5  东田\n13/5/2026  NA    B\n",
    ],
)
def test_the_same_table_however_it_was_saved(tmp_path, text, encoding):
    assert_clean(read(tmp_path, text, encoding))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("t (°C)", "utf-8"),
        ("Müller\nPré", "cp1252"),
        ("name\n李家垟", "gbk"),
        ("稻", "gbk"),
    ],
)
def test_a_few_letters_are_enough_to_tell_the_encoding(text, encoding):
    assert decode(text.encode(encoding), "table") == text


def test_a_workbook_is_searched_for_the_table(tmp_path):
    table = read_table(workbook(tmp_path / "weather.xlsx"), REQUIRED, OPTIONAL)
    assert_clean(table)
    assert table.lines == [4, 5]


def test_a_percentage_cell_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["moisture"])
    book.active.cell(2, 1, 0.135).number_format = "0.0%"
    book.save(tmp_path / "grain.xlsx")
    assert read_table(tmp_path / "grain.xlsx", {"moisture": ()}).numbers("moisture").tolist() == [13.5]


def test_two_headers_are_not_taken_for_one(tmp_path):
    (tmp_path / "t.csv").write_text("field,name\nA,B\n")
    assert read_table(tmp_path / "t.csv", {"field": ("field name",)}).text("field") == ["A"]


def test_other_columns_settle_a_decimal_comma(tmp_path):
    assert read(tmp_path, "date;tmax;rain\n2026-05-12;25,5;1,250\n").numbers("rain").tolist() == [1.25]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("date,tmax\n", "no rows"),
        ("date,high\n2026-05-12,1\n", "no column for tmax .*date, high"),
        ("date,tmax\n2026-05-12,25,5\n", "line 2: there are more values than headers"),
        ("date,tmax,TMAX\n2026-05-12,1,2\n", "two columns for tmax"),
        ('date,tmax,site\n2026-05-12,1,"A\n2026-05-13,2,B\n', "line 2: a quote is not closed"),
        ("title\ndate,tmax\n\n2026-05-12,warm\n", "weather.csv, line 4: in column 'tmax', 'warm' is not a number"),
        ("date;tmax\n2026-05-12;1,234\n", "line 2.*could be 1.234 or 1234"),
        ("date,tmax\n03/04/2026,1\n", "line 2.*2026-03-04 or 2026-04-03"),
        (b"\xd0\xcf\x11\xe0 and so on", "old Excel file"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_messages(tmp_path, content, message):
    with pytest.raises(FieldmapError, match=message):
        table = read(tmp_path, content)
        table.numbers("tmax"), table.dates("date")


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 1)
    with pytest.raises(FieldmapError, match="over the limit"):
        read(tmp_path, CLEAN)
    monkeypatch.setattr(sheets, "MOST_UNPACKED_MB", 1)
    with zipfile.ZipFile(workbook(tmp_path / "big.xlsx"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2_000_000))
    with pytest.raises(FieldmapError, match="unpacks to more"):
        read_table(tmp_path / "big.xlsx", REQUIRED)


@given(st.data())
def test_a_damaged_table_gives_values_or_a_message(tmp_path, data):
    for whole in (CLEAN.encode(), workbook(tmp_path / "whole.xlsx").read_bytes()):
        with contextlib.suppress(FieldmapError):
            table = read(tmp_path, data.draw(damaged(whole)))
            assert len(table.numbers("tmax")) == len(table.dates("date")) == len(table)
