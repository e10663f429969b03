"""Labels in JSON: COCO, one file for a split, and LabelMe, a file for each photo."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fieldmap.core.text import read_text
from fieldmap.training.labels.entries import MOST_MB, Entry, class_of, malformed, stated_size
from fieldmap.training.labels.folder import Folder


def read_json(folder: Folder) -> Iterator[Entry]:
    for path in folder.label_files(".json"):
        try:
            content = json.loads(read_text(path, MOST_MB))
            if isinstance(content, dict) and {"images", "annotations"} <= content.keys():
                yield from _coco(content, path, folder)
            elif isinstance(content, dict) and "shapes" in content:
                yield from _labelme(content, path, folder)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError) as error:
            raise malformed(path, "COCO or LabelMe") from error


def _coco(content: dict[str, Any], path: Path, folder: Folder) -> Iterator[Entry]:
    """Ids are compared as text, since some tools write them as numbers in one place and as text in another."""
    names = {str(category["id"]): category["name"] for category in content.get("categories", ())}
    entries: dict[str, Entry | None] = {}
    for image in content["images"]:
        photo, size = folder.photo(image["file_name"], path), stated_size(image.get("width"), image.get("height"))
        if str(image["id"]) in entries:
            raise ValueError(image["id"])
        entries[str(image["id"])] = Entry(photo, path, size=size, split=folder.split_of(path)) if photo else None
    for mark in content["annotations"]:
        if entry := entries[str(mark["image_id"])]:
            if mark.get("bbox"):
                x, y, width, height = map(float, mark["bbox"])
                outline = [x, y, x + width, y + height]
            else:
                outline = [float(value) for polygon in mark["segmentation"] for value in polygon]
            category = str(mark.get("category_id"))
            entry.add(class_of(names.get(category, f"class {category}"), mark.get("attributes") or {}), outline)
    yield from filter(None, entries.values())


def _labelme(content: dict[str, Any], path: Path, folder: Folder) -> Iterator[Entry]:
    if photo := folder.find(path.stem, path) or folder.photo(content.get("imagePath") or path.stem, path):
        entry = Entry(photo, path, size=stated_size(content.get("imageWidth"), content.get("imageHeight")))
        for shape in content["shapes"]:
            outline = [float(value) for point in shape["points"] for value in point]
            if shape.get("shape_type") == "circle":  # its middle, and a point on its rim
                (x, y), radius = outline[:2], math.dist(outline[:2], outline[2:])
                outline = [x - radius, y - radius, x + radius, y + radius]
            entry.add(str(shape["label"]), outline)
        yield entry
