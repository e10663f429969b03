"""Shapefiles and GeoPackages, read by GDAL.

GDAL picks a driver by a file's content, and some drivers (VRT, WFS) open other files and servers. So a file reaches
it only if it starts with its format's signature. Both signatures hold a zero byte, where those drivers stop looking.
"""

import codecs
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import LIKELY_ENCODINGS, check_file, decode
from fieldmap.core.values import shorten
from fieldmap.fields.boundaries.outline import MOST_FIELDS, MOST_MB, Outline

SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
FIELD_LAYERS = ("fields", "field", "boundaries", "boundary", "地块", "田块")


def read_geopackage(path: Path) -> list[Outline]:
    import pyogrio

    with _guarded(path, path, b"SQLite format 3\0", "GeoPackage"), tempfile.TemporaryDirectory() as folder:
        source = path.resolve()
        if re.search("[!;]", str(source)):  # pyogrio would cut the path there, as it does a URL.
            source = shutil.copyfile(source, Path(folder, "fields.gpkg"))
        layers = {name: kind for name, kind in pyogrio.list_layers(source) if kind and "Point" not in kind}
        names = (
            [name for wanted in FIELD_LAYERS for name in layers if name.casefold() == wanted][:1]
            or [name for name, kind in layers.items() if "Line" not in kind]
            or list(layers)
        )
        if len(names) > 1:
            raise FieldmapError(
                f"{path} has several layers that could be the fields: {shorten(', '.join(names))}. "
                "Rename the right one to 'fields', or export it to a file of its own."
            )
        return _read_layer(source, layer=names[0]) if names else []


def read_shapefile(path: Path) -> list[Outline]:
    """`path` is any of its files. They are read from a copy, with their names in one case."""
    parts = {
        part.suffix.lower(): part
        for part in path.parent.iterdir()
        if part.stem.casefold() == path.stem.casefold() and part.suffix.lower() in SHAPEFILE_PARTS
    }
    for suffix in (".shp", ".shx", ".dbf"):
        if suffix not in parts:
            raise FieldmapError(f"{path} lacks its {suffix} file. Keep the .shp, .shx, .dbf and .prj files together.")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, part in parts.items():
            if part.stat().st_size:
                check_file(part, MOST_MB)
                content = part.read_bytes()
                if suffix == ".prj":  # Its names may be in any encoding, and only its numbers matter.
                    content = re.sub(rb"[\x80-\xff]", b"_", content)
                Path(folder, f"fields{suffix}").write_bytes(content)
        with _guarded(path, parts[".shp"], b"\0\0\x27\x0a", "Shapefile"):
            # Latin-1 hands over the bytes as they are: GBK files seldom say that they are GBK.
            outlines = _read_layer(Path(folder, "fields.shp"), encoding="ISO-8859-1")
    return _decoded(outlines, path, parts.get(".cpg"))


def _decoded(outlines: list[Outline], path: Path, code_page: Path | None) -> list[Outline]:
    try:
        stated = code_page.read_text("ascii").split()[-1] if code_page else ""
        stated = codecs.lookup(f"cp{stated}" if stated.isdigit() else stated).name
    except (LookupError, ValueError):
        stated = "utf-8"
    # A file that says UTF-8 or GB2312 often holds GBK.
    encodings = LIKELY_ENCODINGS if stated.startswith(("utf", "gb")) else (stated,)
    values = (value for outline in outlines for pair in outline.attributes.items() for value in pair)
    raw = list(dict.fromkeys(value for value in values if isinstance(value, str) and not value.isascii()))
    if not raw:
        return outlines
    together = "\n".join(text.replace("\n", " ") for text in raw).encode("latin-1")
    texts: dict[object, str] = dict(zip(raw, decode(together, path, encodings).split("\n"), strict=False))
    return [
        replace(outline, attributes={texts.get(k, k): texts.get(v, v) for k, v in outline.attributes.items()})
        for outline in outlines
    ]


def _read_layer(path: Path, **options: str) -> list[Outline]:
    import pyogrio.raw

    meta, _, shapes, columns = pyogrio.raw.read(
        path, force_2d=True, max_features=MOST_FIELDS + 1, datetime_as_string=True, **options
    )
    rows = [column.tolist() for column in columns]
    return [
        Outline(geometry, {name: row[index] for name, row in zip(meta["fields"], rows, strict=True)}, meta["crs"])
        for index, geometry in enumerate(shapely.from_wkb(shapes, on_invalid="fix"))
    ]


@contextmanager
def _guarded(path: Path, main: Path, signature: bytes, kind: str) -> Iterator[None]:
    from pyogrio.errors import DataLayerError, DataSourceError

    damaged = FieldmapError(f"{path} is damaged, or is not a {kind}. Export it again.")
    with main.open("rb") as file:
        if file.read(len(signature)) != signature:
            raise damaged
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    # pyogrio raises UnboundLocalError for a CRS that is not UTF-8.
    except (DataSourceError, DataLayerError, ValueError, UnboundLocalError, shapely.errors.ShapelyError) as error:
        raise damaged from error
