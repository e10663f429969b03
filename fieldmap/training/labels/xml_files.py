"""Labels in XML: Pascal VOC, a file for each photo, and CVAT's own format, one file for all."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import read_text
from fieldmap.training.labels.entries import MOST_MB, Entry, class_of, malformed, stated_size
from fieldmap.training.labels.folder import Folder
from fieldmap.training.labels.splits import split_of_folders


def read_xml(folder: Folder) -> Iterator[Entry]:
    for path in folder.label_files(".xml"):
        try:
            root = fromstring(read_text(path, MOST_MB).lstrip())
            if root.tag == "annotation":
                yield from _voc(root, path, folder)
            elif root.tag == "annotations":
                yield from _cvat(root, path, folder)
        except (ParseError, ValueError) as error:
            raise malformed(path, "VOC or CVAT") from error


def _voc(root: Element, path: Path, folder: Folder) -> Iterator[Entry]:
    # The name inside goes stale when files are renamed, so the file's own comes first.
    if photo := folder.find(path.stem, path) or folder.photo(root.findtext("filename") or path.stem, path):
        entry = Entry(photo, path, size=stated_size(root.findtext("size/width"), root.findtext("size/height")))
        for thing in root.iterfind("object"):
            x0, y0, x1, y1 = (float(thing.findtext(f"bndbox/{name}", "")) for name in ("xmin", "ymin", "xmax", "ymax"))
            attributes = {one.findtext("name"): one.findtext("value") for one in thing.iterfind("attributes/attribute")}
            # VOC numbers pixels from 1, and a box includes its last.
            entry.add(class_of(thing.findtext("name", ""), attributes), [x0 - 1, y0 - 1, x1, y1])
        yield entry


def _cvat(root: Element, path: Path, folder: Folder) -> Iterator[Entry]:
    if root.find("track") is not None:
        raise FieldmapError(f"{path} holds the tracks of a video. Export it as 'CVAT for images'.")
    for image in root.iterfind("image"):
        if photo := folder.photo(image.get("name", ""), path):
            split = split_of_folders([image.get("subset", "")]) or folder.split_of(path)
            entry = Entry(photo, path, size=stated_size(image.get("width"), image.get("height")), split=split)
            for shape in image:
                attributes = {one.get("name"): one.text for one in shape.iterfind("attribute")}
                for outline in _outlines(shape):
                    entry.add(class_of(shape.get("label", ""), attributes), outline)
            yield entry


def _outlines(shape: Element) -> list[list[float]]:
    """One shape of points may hold many, and each is a mark."""
    if shape.tag == "tag":
        return []
    if shape.tag == "box":
        return [[float(shape.get(name, "")) for name in ("xtl", "ytl", "xbr", "ybr")]]
    if shape.tag in ("mask", "ellipse"):
        names = ("left", "top", "width", "height") if shape.tag == "mask" else ("cx", "cy", "rx", "ry")
        x, y, across, down = (float(shape.get(name, "")) for name in names)
        return [[*((x, y) if shape.tag == "mask" else (x - across, y - down)), x + across, y + down]]
    points = [[*map(float, point.split(","))] for point in shape.get("points", "").split(";")]
    return points if shape.tag == "points" else [[value for point in points for value in point]]
