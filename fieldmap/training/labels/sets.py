"""Gathering the entries of a labelled set from whatever formats it holds."""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.training.labels.entries import Entry
from fieldmap.training.labels.folder import Folder
from fieldmap.training.labels.json_files import read_json
from fieldmap.training.labels.splits import split_of_folders
from fieldmap.training.labels.tables import read_listings, read_tables
from fieldmap.training.labels.xml_files import read_xml
from fieldmap.training.labels.yolo import listed_splits, read_yolo

log = logging.getLogger(__name__)
READERS = (read_tables, read_json, read_xml, read_yolo)
"""A set often holds the same labels in two formats. Each photo takes those of the first that names it."""


def read_set(data: Path) -> list[Entry]:
    """Every labelled photo of a folder or of one label file, with the split that its files give it, if any."""
    folder, entries, splits = Folder(data), dict[Path, Entry](), defaultdict[Path, set[str]](set)
    for entry in (entry for read in READERS for entry in read(folder)):
        first = entries.setdefault(entry.photo, entry)
        splits[entry.photo] |= {entry.split} - {""}
        if first.source.suffix == entry.source.suffix and entry.boxes and sorted(first.boxes) != sorted(entry.boxes):
            raise FieldmapError(
                f"{first.source} and {entry.source} give {entry.photo.name} different labels. "
                "Remove one of them, or give the file to read."
            )
    if not entries:
        raise _nothing_in(data, folder)
    entries = _with_unnamed(entries, folder)
    for photo, split in listed_splits(folder):
        splits[photo].add(split)
    for photo, entry in entries.items():
        if not entry.split_is_stated:
            named = splits[photo] or {split_of_folders(folder.folders_of(photo))}
            entry.split = named.pop() if len(named) == 1 else ""
    if folder.absent:
        name = min(folder.absent)
        log.warning(f"{len(folder.absent)} labelled photos are not in {folder.root}, such as {name}.")
    return list(entries.values())


def _with_unnamed(entries: dict[Path, Entry], folder: Folder) -> dict[Path, Entry]:
    """A photo that no label file names is empty only if something says so. Otherwise nobody has looked at it yet."""
    if listed := {entry.photo: entry for entry in read_listings(folder)}:
        covered = {photo.parent for photo in listed}
        if unlisted := {photo for photo in entries if photo.parent in covered} - listed.keys():
            log.warning(f"{len(unlisted)} labelled photos are left out, as images.csv does not list them.")
        described = {photo: _described(entries.get(photo, about), about) for photo, about in listed.items()}
        return described | {photo: entry for photo, entry in entries.items() if photo.parent not in covered}
    neighbours = {photo.parent: entry for photo, entry in entries.items()}
    unnamed = [photo for photo in folder.photos if photo.parent in neighbours and photo not in entries]
    if not unnamed:
        return entries
    # Where they are most of the photos, the labels are those of a part of the set.
    if len(unnamed) < len(entries) and all(neighbours[photo.parent].empty_beside for photo in unnamed):
        log.info(f"{len(unnamed)} photos have no labels, and are taken to show nothing, such as {unnamed[0].name}.")
        return entries | {photo: Entry(photo, neighbours[photo.parent].source) for photo in unnamed}
    log.info(f"{len(unnamed)} photos have no labels, and are left out, such as {unnamed[0].name}.")
    return entries


def _described(entry: Entry, about: Entry) -> Entry:
    given = {name: getattr(about, name) for name in ("split", "split_is_stated", "site", "plant", "gsd_mm")}
    return replace(entry, **{name: value for name, value in given.items() if value})


def _nothing_in(data: Path, folder: Folder) -> FieldmapError:
    if folder.absent:
        name = min(folder.absent)
        return FieldmapError(
            f"{folder.absent[name]} names photos that are not in {folder.root}, such as {name}. Add them."
        )
    if not folder.photos:
        return FieldmapError(f"{folder.root} holds no photos. Give the folder that holds both photos and labels.")
    return FieldmapError(
        f"{data} holds no labels of its photos. Give VOC, COCO, YOLO, CVAT, LabelMe or Global Wheat labels, "
        "or a table with the column image and x0, y0, x1, y1, or x, y, or leaves."
    )
