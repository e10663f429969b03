"""The one reader for the tables that users bring: CSV, TSV, text or XLSX, with English or Chinese headers."""

import datetime
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError
from fieldmap.core.sheets import MOST_CELLS, MOST_COLUMNS, MOST_ROWS, Lines, read_sheets, too_large
from fieldmap.core.values import BadValue, column_key, decimal_mark, parse_dates, parse_degrees, parse_numbers, shorten

Aliases = Mapping[str, Sequence[str]]
"""For each column's name, the other headers that it may have, best first."""
HEADER_WITHIN_ROWS = 100
_TOTAL = re.compile(r"(?i:totals?|sum|average|mean|合 *计|总 *计|小 *计|平均值?)[:：]?")
_UNIT = re.compile(
    r"[(（\[].{0,20}[)）\]]|[°º] ?[CF]?|℃|%|-|[cmk]?m|k?g|ha|deg(rees| ?[CF])?|(?i:[ymd]{2,4}[-/.][-/.ymd]+)"
)


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[int]
    """Each row's line in the file, for messages."""
    headers: dict[str, str]
    """For each column found, its header as written, which may give a unit."""
    cells: dict[str, list[object]]
    others: dict[str, list[str]]
    """The columns that were not asked for, by header."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.cells

    def text(self, name: str) -> list[str]:
        """Like the methods below, it reads an optional column that is absent as empty."""
        return [_as_text(cell) for cell in self._column(name)]

    def numbers(self, name: str) -> Array:
        """NaN where empty."""
        with self._naming(name):
            return np.array(parse_numbers(self._column(name), self._decimal_mark), float)

    def dates(self, name: str) -> list[datetime.date | None]:
        with self._naming(name):
            return parse_dates(self._column(name))

    def degrees(self, name: str) -> Array:
        """Latitudes or longitudes, decimal or with minutes and seconds. NaN where empty."""
        values = []
        for row, cell in enumerate(self._column(name)):
            with self._naming(name, row):
                values.append(parse_degrees(cell))
        return np.array(values, float)

    def error(self, row: int, message: str) -> FieldmapError:
        """An error that names the file and that row's line."""
        return FieldmapError(f"{self.path}, line {self.lines[row]}: {message}")

    def _column(self, name: str) -> list[object]:
        return self.cells.get(name) or [None] * len(self)

    @functools.cached_property
    def _decimal_mark(self) -> str | None:
        return decimal_mark([cell for column in self.cells.values() for cell in column[:200]])

    @contextmanager
    def _naming(self, name: str, row: int = 0) -> Iterator[None]:
        try:
            yield
        except BadValue as error:
            raise self.error(row + error.index, f"in column '{shorten(self.headers[name])}', {error}") from error


def read_table(path: Path, required: Aliases, optional: Aliases = MappingProxyType({})) -> Table:
    """The table under the first row that has every required header. Titles and empty rows are passed over."""
    wanted = {**required, **optional}
    keys = {name: [column_key(alias) for alias in (name, *aliases)] for name, aliases in wanted.items()}
    nearest: tuple[list[str], list[str]] = (list(required), [])
    unreadable = None
    for rows, is_text in read_sheets(path):
        try:
            for _, cells in itertools.islice(rows, HEADER_WITHIN_ROWS):
                header = [_as_text(cell) for cell in cells[: MOST_COLUMNS + 1]]
                places = _find_columns(header, keys)
                missing = [name for name in required if name not in places]
                if places and not missing:
                    break
                if (len(missing), -sum(map(bool, header))) < (len(nearest[0]), -len(nearest[1])):
                    nearest = missing, list(filter(None, header))
            else:
                continue
        except FieldmapError as error:
            unreadable = error
            continue
        return _gather(path, header, places, rows, is_text)
    if unreadable and len(nearest[0]) == len(required):
        raise unreadable
    names = " or for ".join(f"{name} ({', '.join(wanted[name]) or name})" for name in nearest[0] or wanted)
    seen = f" Its headers seem to be: {shorten(', '.join(nearest[1]))}." if nearest[1] else ""
    raise FieldmapError(f"{path} has no column for {names}.{seen} Add the column, or rename its header.")


def _find_columns(header: list[str], keys: Mapping[str, list[str]]) -> dict[str, list[int]]:
    """The columns that fit each name best. Brackets count first, as in "Temp (max)", then are taken for a unit."""
    places: dict[str, list[int]] = {}
    # A cell that still holds a separator is several headers, split the wrong way.
    short = ["" if re.search(r"^[^(（\[]*[,;\t|，]", text[:200]) else text[:200] for text in header]
    for spell in (lambda text: re.sub(r"\W", "", text), str, lambda text: re.split(r"[/／°℃]", text)[0]):
        taken = {index for found in places.values() for index in found}
        spelled = {index: column_key(spell(text)) for index, text in enumerate(short) if text and index not in taken}
        for name, aliases in keys.items():
            best = next((alias for alias in aliases if alias and alias in spelled.values()), None)
            if best and name not in places:
                places[name] = [index for index, key in spelled.items() if key == best]
                spelled = {index: key for index, key in spelled.items() if key != best}
    return places


def _gather(path: Path, header: list[str], places: dict[str, list[int]], rows: Lines, is_text: bool) -> Table:
    width = len(header)
    lines: list[int] = []
    body: list[list[object]] = []
    for line, cells in rows:
        texts = [_as_text(cell) for cell in cells]
        if texts == header or _holds_no_data(list(filter(None, texts)), under_header=not body):
            continue
        # A workbook's notes may lie beside the table, but in a text file an extra value has shifted the others.
        if is_text and any(texts[width:]):
            raise FieldmapError(
                f"{path}, line {line}: there are more values than headers. "
                "Write decimals with a point, and put quotes around text that holds the separator."
            )
        lines.append(line)
        body.append(cells[:width] + [None] * (width - len(cells)))
        if len(body) > MOST_ROWS or width > MOST_COLUMNS or len(body) * width > MOST_CELLS:
            raise too_large(path)
    if not body:
        raise FieldmapError(f"{path} has headers but no rows. Fill it in, and save it again.")
    columns = [list(column) for column in zip(*body, strict=True)]
    for name, (first, *rest) in places.items():
        if any(columns[index] != columns[first] for index in rest):
            both = "' and '".join(shorten(header[index]) for index in (first, rest[0]))
            raise FieldmapError(f"{path} has two columns for {name}: '{both}'. Remove or rename one.")
    taken = {index for found in places.values() for index in found}
    return Table(
        path,
        lines,
        {name: header[found[0]] for name, found in places.items()},
        {name: columns[found[0]] for name, found in places.items()},
        {text: list(map(_as_text, columns[index])) for index, text in enumerate(header) if text and index not in taken},
    )


def _holds_no_data(filled: list[str], under_header: bool) -> bool:
    """An empty row, a comment, a total, or the columns' units."""
    if not filled or (len(filled) == 1 and filled[0].startswith("# ")):
        return True
    return bool(_TOTAL.fullmatch(filled[0])) or (under_header and all(map(_UNIT.fullmatch, filled)))


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell).strip()
