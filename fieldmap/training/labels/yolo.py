"""YOLO labels, a text file for each photo, and the lists and YAML files that give a set's splits."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import read_text
from fieldmap.core.values import shorten, tidy
from fieldmap.training.labels.entries import MOST_MB, Entry, malformed
from fieldmap.training.labels.folder import Folder
from fieldmap.training.labels.splits import split_of_folders

NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels", "classes.names")
"""As LabelImg, CVAT and Roboflow call them."""
OVERHANG = 0.5
"""A value this far outside 0 to 1 is no share of the picture."""


def read_yolo(folder: Folder) -> Iterator[Entry]:
    configs = _configs(folder)
    names = {path.parent: _names(config["names"]) for path, config in configs.items()}
    for path in folder.files(".txt", ".names", ".labels"):
        if path.name.lower() in NAME_LISTS:
            names.setdefault(path.parent, _names([line for _, line in _lines(path)]))
    with_keypoints = any("kpt_shape" in config for config in configs.values())
    for path in folder.label_files(".txt"):
        if photo := folder.find(path.stem, path):
            own = next((names[parent] for parent in path.parents if parent in names), next(iter(names.values()), {}))
            entry = Entry(photo, path, in_fractions=True, empty_beside=bool(configs))
            for number, line in _lines(path):
                try:
                    index, outline = _mark(line, with_keypoints)
                except ValueError as error:
                    raise FieldmapError(
                        f"{path}, line {number}: '{shorten(line)}' is not a YOLO label. "
                        "Give a class number, then the middle's x and y, the width and the height, from 0 to 1."
                    ) from error
                entry.add(own.get(index, f"class {index}"), outline)
            yield entry


def listed_splits(folder: Folder) -> Iterator[tuple[Path, str]]:
    """Photos, each with a split that it is listed in. VOC's ImageSets and Darknet's train.txt are such lists."""
    places = [(path, split) for path in folder.files(".txt") if (split := split_of_folders([path.stem]))]
    for path, config in _configs(folder).items():
        for key, value in config.items():
            if split := split_of_folders([key]):
                written = value if isinstance(value, list) else [value]
                found = (_locate(str(one), path.parent, str(config.get("path", ""))) for one in written)
                places += [(place, split) for place in found if place and place.is_relative_to(folder.root)]
    for place, split in dict.fromkeys(places):
        if place.is_dir():
            yield from ((photo, split) for photo in folder.photos if photo.is_relative_to(place))
        else:
            yield from ((photo, split) for _, line in _lines(place) if (photo := folder.find(line, place)))


def _mark(line: str, with_keypoints: bool) -> tuple[str, list[float]]:
    """A box, which a score or keypoints may follow, or else the corners of an outline or a turned box."""
    index, *values = map(float, line.replace(",", "." if " " in line and ", " not in line else " ").split())
    values = values[:4] if with_keypoints or len(values) == 5 else values
    in_range = all(-OVERHANG <= value <= 1 + OVERHANG for value in values)
    if len(values) < 4 or len(values) % 2 or not (in_range and index.is_integer()):
        raise ValueError(line)
    if len(values) == 4:
        x, y, width, height = values
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    return str(int(index)), values


def _lines(path: Path) -> list[tuple[int, str]]:
    lines = read_text(path, MOST_MB).splitlines() if path.stat().st_size else []
    return [(number, text) for number, line in enumerate(lines, 1) if (text := tidy(line).strip("\x1a"))]


def _configs(folder: Folder) -> dict[Path, dict[str, Any]]:
    """The YAML files that describe a set, with every value as text."""
    paths, configs = folder.files(".yaml", ".yml"), {}
    for path in [folder.given] if folder.given in paths else paths:
        import yaml

        try:
            config = yaml.load(read_text(path, 1), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise malformed(path, "YOLO") from error
        if isinstance(config, dict) and isinstance(config.get("names"), list | dict):
            configs[path] = config
    return configs


def _names(names: list[Any] | dict[Any, Any]) -> dict[str, str]:
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {str(index): name for index, name in pairs if isinstance(name, str)}


def _locate(written: str, here: Path, base: str) -> Path | None:
    """The longest end of the path that exists here. Its start is often another machine's, or Roboflow's `../`."""
    whole = PurePosixPath(*(text.replace("\\", "/") for text in (base, written)))
    parts = [part for part in whole.parts if part not in ("..", "/", "//") and ":" not in part]
    places = (here.joinpath(*parts[start:]) for start in range(len(parts) if written else 0))
    return next(filter(Path.exists, places), None)
