"""Labels in tables: boxes, points or leaf counts by the row, and Global Wheat's two layouts."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fieldmap.core.errors import FieldmapError
from fieldmap.core.tables import Table, read_table
from fieldmap.core.values import is_missing, shorten, tidy
from fieldmap.crops import NAMES
from fieldmap.training.labels.classes import MOST_LEAVES
from fieldmap.training.labels.entries import NOWHERE, Entry, stated_size
from fieldmap.training.labels.folder import Folder
from fieldmap.training.labels.splits import split_named

log = logging.getLogger(__name__)
SUFFIXES = (".csv", ".tsv", ".xlsx")
GSD_RANGE_MM = (0.02, 50)
PHOTO = {"image": ("image_name", "image_id", "filename", "photo", "照片", "图片", "文件名")}
ABOUT = {
    "split": ("subset", "划分"),
    "site": ("domain", "source", "地点"),
    "plant": ("plant_id", "植株"),
    "gsd_mm": ("gsd", "分辨率"),
}
MARKS = {
    **{"x0": ("xmin", "left"), "y0": ("ymin", "top"), "x1": ("xmax", "right"), "y1": ("ymax", "bottom")},
    **dict.fromkeys(("x", "y", "bbox", "BoxesString", "width", "height", "w", "score"), ()),
    "label": ("class", "state", "类别", "标签"),
    "leaves": ("leaf count", "叶片数", "叶数"),
}
_NAMED_AS_LABELS = re.compile(r"(?<![a-z])(box|point|count|label|annot|train|val|test)")


def read_tables(folder: Folder) -> Iterator[Entry]:
    """In a folder, a table with scores is taken for a model's finds. Given by name, it is read."""
    for path in folder.label_files(*SUFFIXES):
        if _is_listing(path):
            continue
        try:
            table = read_table(path, PHOTO, ABOUT | MARKS)
        except FieldmapError:
            if path == folder.given or _NAMED_AS_LABELS.search(path.stem.lower()):
                raise
            continue
        if "score" not in table or path == folder.given:
            yield from _entries(table, folder)


def read_listings(folder: Folder) -> Iterator[Entry]:
    """Each photo of an `images.csv`, with its split, site, plant and resolution but no marks."""
    paths = [path for path in folder.files(*SUFFIXES) if _is_listing(path)]
    if len(crops := sorted({path.parent.name for path in paths} & set(NAMES))) > 1:
        raise FieldmapError(f"{folder.root} holds labels of several crops. Give its folder {' or '.join(crops)}.")
    for path in paths:
        if path.is_relative_to(folder.given) or path.parent == folder.given.parent:
            rows = _rows(read_table(path, PHOTO, ABOUT), folder)
            yield from {entry.photo: entry for entry in rows if entry}.values()


def _is_listing(path: Path) -> bool:
    return path.stem.lower() == "images"


def _entries(table: Table, folder: Folder) -> list[Entry]:
    if not (marks := _marks(table)):
        return []
    rows, entries, repeated = _rows(table, folder), {}, set()
    one_row_each = "BoxesString" in table or not any(name in table for name in ("bbox", "x0", "x"))
    names = _leaves(table) if "leaves" in table else table.text("label")
    sizes = zip(*(np.nan_to_num(table.numbers(side)) for side in ("width", "height")), strict=True)
    first_rows: dict[Path, int] = {}
    for row, (entry, outlines, name, size) in enumerate(zip(rows, marks, names, sizes, strict=True)):
        if not entry or (one_row_each and "BoxesString" not in table and not name):
            continue
        first = first_rows.setdefault(entry.photo, row)
        if one_row_each and first != row:
            repeated |= {entry.photo} if (marks[first], names[first]) != (outlines, name) else set()
            continue
        entries[entry.photo], entry.size = entry, stated_size(*size)
        entry.empty_beside = "bbox" in table
        for outline in outlines:
            entry.add(name, outline)
    if repeated:  # Global Wheat 2021 has three
        log.warning(f"{table.path} gives {len(repeated)} photos twice, with other labels. They are left out.")
    return [entry for entry in entries.values() if entry.photo not in repeated]


def _rows(table: Table, folder: Folder) -> list[Entry | None]:
    """Each row's entry, which the rows of one photo share. None if the photo is not there."""
    entries: dict[Path | None, Entry] = {}
    photos = {name: folder.photo(name, table.path) for name in set(table.text("image")) if name}
    columns = (*map(table.text, ("image", "split", "site", "plant")), table.numbers("gsd_mm").tolist())
    for row, (name, split, site, plant, gsd_mm) in enumerate(zip(*columns, strict=True)):
        if not name:
            raise table.error(row, "the photo's name is empty. Give it in every row.")
        if gsd_mm < GSD_RANGE_MM[0] or gsd_mm > GSD_RANGE_MM[1]:
            raise table.error(row, "gsd_mm is not the size of a pixel in millimetres. Correct it.")
        if (photo := photos[name]) and photo not in entries:
            entries[photo] = Entry(
                photo,
                table.path,
                split=split_named(split) or folder.split_of(table.path),
                split_is_stated=not is_missing(split),
                site=tidy(site),
                plant="" if is_missing(plant) else tidy(plant),
                gsd_mm=gsd_mm if gsd_mm > 0 else None,
            )
    return [entries.get(photos[name]) for name in table.text("image")]


def _marks(table: Table) -> list[list[list[float]]]:
    """Each row's boxes or points. Empty if the table is not one of labels."""
    if "BoxesString" in table:
        boxes = [[] if text.lower() == "no_box" else text.rstrip(";").split(";") for text in table.text("BoxesString")]
        return [[_four(table, row, box) for box in some] for row, some in enumerate(boxes)]
    if "bbox" in table:
        spans = [
            [_four(table, row, text)] if text not in ("[]", "no_box") else []
            for row, text in enumerate(table.text("bbox"))
        ]
        return [[[x, y, x + width, y + height] for x, y, width, height in some] for some in spans]
    columns = next((names for names in (("x0", "y0", "x1", "y1"), ("x", "y")) if names[0] in table), ())
    if not columns:
        return [[[*NOWHERE]]] * len(table) if "leaves" in table else []
    if "w" in table or not all(name in table for name in columns):
        raise FieldmapError(f"{table.path} gives neither boxes nor points. Name the columns x0, y0, x1, y1, or x, y.")
    values = np.column_stack([table.numbers(name) for name in columns])
    empty = np.isnan(values).all(1)
    if (wrong := ~empty & ~(values[:, -2:] >= values[:, :2]).all(1)).any():
        wanted = "box is not left, top, right, bottom" if len(columns) == 4 else "point lacks x or y"
        raise table.error(int(wrong.argmax()), f"the {wanted}. Correct it.")
    return [[] if none else [row] for row, none in zip(values.tolist(), empty, strict=True)]


def _leaves(table: Table) -> list[str]:
    """As class names. Empty where nobody counted."""
    leaves = table.numbers("leaves")
    if (wrong := (leaves < 1) | (leaves > MOST_LEAVES)).any():
        raise table.error(int(wrong.argmax()), "that is not one plant's leaf count. Leave unknown counts empty.")
    return ["" if np.isnan(count) else f"{count:.2f} leaves" for count in leaves]


def _four(table: Table, row: int, text: str) -> list[float]:
    parts = re.split(r"[,\s]+", tidy(text).strip("[]() "))
    if len(parts) != 4 or not all(re.fullmatch(r"-?\d{1,9}(\.\d*)?", part) for part in parts):
        raise table.error(row, f"'{shorten(text)}' is not a box. Give four numbers, or no_box for none.")
    return [*map(float, parts)]
