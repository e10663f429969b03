"""A trial's table: a row for each plant and date, with its group and either a leaf count or a photo."""

from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from fieldmap.core.errors import FieldmapError
from fieldmap.core.tables import read_table
from fieldmap.core.values import is_missing, tidy
from fieldmap.crops.maize.weather import DATE_COLUMNS

REQUIRED = {
    "plant": ("plant id", "plant no", "pot", "pot id", "pot no", "id", "植株", "植株编号", "株号", "盆号", "编号"),
    "date": (*DATE_COLUMNS, "调查日期"),
    "group": ("treatment", "trt", "regime", "处理", "分组", "组别"),
}
OPTIONAL = {
    "leaves": ("count", "leaf count", "leaf number", "number of leaves", "叶片数", "叶数", "叶龄"),
    "photo": ("image", "picture", "file", "filename", "照片", "图片", "文件名"),
}
MOST_LEAVES, MOST_GROUPS, MOST_DAYS = 40, 50, 366


def read_trial(path: Path) -> pd.DataFrame:
    """Columns plant, date, group, leaves (NaN if not counted), photo (a path, or None) and line."""
    table = read_table(path, REQUIRED, OPTIONAL)
    if not any(name in table for name in OPTIONAL):
        raise FieldmapError(f"{path} has no column named leaves or photo. Add one of them.")
    plants, groups = (_one_spelling(table.text(name)) for name in ("plant", "group"))
    dates, leaves = table.dates("date"), table.numbers("leaves")
    # Read as a Windows path, either kind of slash separates folders.
    photos = [
        None if is_missing(text) else path.parent / PureWindowsPath(text).as_posix() for text in table.text("photo")
    ]
    for row in np.flatnonzero(np.isfinite(leaves) | np.array(photos, bool)).tolist():
        for name, column in (("plant", plants), ("date", dates), ("group", groups)):
            if not column[row]:
                raise table.error(row, f"the {name} is empty. Fill it in on every row.")
        if leaves[row] < 0 or leaves[row] > MOST_LEAVES:
            raise table.error(row, f"{leaves[row]:g} is not one plant's leaf count. Leave unknown counts empty.")
    columns = {"plant": plants, "date": pd.to_datetime(dates), "group": groups, "leaves": leaves}
    rows = pd.DataFrame(columns | {"photo": pd.Series(photos, dtype=object), "line": table.lines})
    rows = rows[rows.leaves.notna() | rows.photo.notna()]
    if not 0 < rows.group.nunique() <= MOST_GROUPS:
        raise FieldmapError(f"{path} has counts or photos for {rows.group.nunique()} groups. Give 1 to {MOST_GROUPS}.")
    first, last = rows.date.min().date(), rows.date.max().date()
    if (last - first).days > MOST_DAYS:
        raise FieldmapError(f"{path} runs from {first} to {last}, longer than a season. Correct the dates.")
    return rows


def _one_spelling(names: list[str]) -> list[str]:
    """Names that differ only in case, in the width of their letters or by a full stop become the first of them."""
    first: dict[str, str] = {}
    return [first.setdefault(tidy(name).casefold().rstrip(".。"), name) for name in names]
