"""A small store of every crop, with awkward names. Its rows come from the layers' declarations."""

import csv
import io
import json
import shutil
import subprocess

import numpy as np
import pytest
import shapely
from PIL import Image

from fieldmap import crops
from fieldmap.core.layers import MEASURED, RESULT_KEY, Column, Layer, Theme
from fieldmap.fields.field import Field
from fieldmap.fields.grid import Grid
from fieldmap.imagery.frame import Frame
from fieldmap.store.fields import put_fields
from fieldmap.store.opening import reading, writing
from fieldmap.store.tables import summary_layer

FORMULA = "=1+1"
MARKUP = '</script><img src=x onerror="window.hacked=1"> & #read("x") $[name]'
PATH = "../东田/一号:田"
PRIVATE = "/home/someone/private"
DIRECTIONS = "从西北角向东数到第十二行，沿行向南走。" * 8
ZONES = Layer(
    "replant_zones",
    "Zones",
    "MultiPolygon",
    (*RESULT_KEY, Column("status", "TEXT", "Status"), MEASURED, Column("directions", "TEXT", "Directions")),
    (Theme("status", "Replanting", ("#0072b2",), categories=("planned",)),),
)
HOLED = shapely.Polygon([(0, 0), (21, 0), (21, 9), (13, 15), (0, 15)], [[(5, 5), (9, 5), (9, 9), (5, 9)]])


def stored(path, layer, **where):
    with reading(path) as store:
        return store.records(layer, **where)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def system_python(module, *arguments, **options):
    """The output of the system's Python, which has GDAL's and QGIS's own modules. Skips the test without `module`."""
    python = "/usr/bin/python3"
    if not shutil.which(python) or subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode:
        pytest.skip(f"the system's Python has no {module}")
    done = subprocess.run([python, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def validate_gpkg(path):
    system_python("osgeo_utils", "-m", "osgeo_utils.samples.validate_gpkg", "--extra", "--warning-as-error", path)


def field(name, east_m, shape=HOLED, **attributes):
    return Field(
        name, Frame(116.5, 33.2).unproject(shapely.transform(shape, lambda xy: np.add(xy, [east_m, 0]))), attributes
    )


def make_farm(path):
    wheat = [field(FORMULA, 0, owner="张三", 承包人姓名="李四", 承包人电话="0123"), field(PATH, 30, longitude=1.5)]
    with writing(path) as store:
        add_flight(store, "May", "2026-05-10", "wheat", wheat)
        add_flight(store, "Later in May", "2026-05-20", "wheat", wheat[:1])
        add_flight(store, MARKUP, "2026-06-20", "rice", [field(MARKUP, 60)])
        add_flight(store, "July", "2026-07-01", "maize", [field("<r>Maize</r>", 90)])
        store.ensure(ZONES)
        zone = field("", 60, shapely.box(1, 1, 4, 2)).boundary
        key = {"flight": MARKUP, "field": MARKUP, "field_id": 3}
        store.add(ZONES.name, geometry=zone, status="planned", measured=True, directions=DIRECTIONS, **key)
    return path


def add_flight(store, flight, date, crop, fields, cell_m=2.0, **summary):
    random = np.random.default_rng(len(flight))
    store.ensure(summary_layer(c for name in crops.NAMES for c in crops.summary_of(name)), *crops.layers_of(crop))
    options = json.dumps({"fields": str(store.path.with_name("farm_fields.geojson")), "model": PRIVATE})
    made = {"version": "0.1.0", "made_at": f"{date}T08:00:00+00:00", "origin_lon": 116.5, "origin_lat": 33.2}
    store.add("flights", flight=flight, date=date, input=PRIVATE, options=options, **made)
    store.add("photos", flight=flight, photo="broken.jpg", status="skipped", reason="Broken", geometry=None)
    for stored in put_fields(store, fields):
        boundary, grid = stored.field.boundary, Grid(stored.frame.project(stored.field.boundary), cell_m)
        key = {"flight": flight, "field": stored.field.name, "field_id": stored.id}
        season = {"crop": crop, "season": date[:4], "geometry": boundary}
        settings = json.dumps({"grains_per_ear": 35.0, "weather": {"file": PRIVATE}})
        made = {"cell_m": cell_m, "settings": settings, "model": "default 0123"}
        store.add("flight_fields", flight=flight, field_id=stored.id, **season, **made)
        _add_photo(store, flight, crop, boundary)
        for layer in crops.layers_of(crop):
            rows = _values(layer.columns[3:], layer.themes, len(grid), random)
            shapes = shapely.centroid(grid.cells) if layer.geometry == "Point" else grid.cells
            store.insert(layer.name, rows | {"geometry": stored.frame.unproject(shapes)}, **key)
        row = {
            name: v[0] for name, v in _values(crops.summary_of(crop), crops.summary_themes_of(crop), 1, random).items()
        }
        budget = {name: {"model": 2, "sampling": 1} for name in row if f"{name}_low" in row}
        row |= {name: "over" for name in row if name.endswith("_verdict")} | {"budget": json.dumps(budget)}
        row |= {
            "date": date,
            "area_m2": grid.area.area,
            "observed_m2": grid.area.area / 2,
            "unverified": crop != "wheat",
        }
        store.add("field_summary", **key, **season, **row | summary)


def _add_photo(store, flight, crop, boundary):
    jpeg, common = io.BytesIO(), {"flight": flight, "gsd_mm": 1.5, "geometry": boundary}
    Image.new("RGB", (40, 30), "olive").save(jpeg, "JPEG")
    source = {"kind": "photo", "path": f"{PRIVATE}/a.jpg"}
    store.add("photos", photo="a.jpg", status="used", height_source="parallax", **common)
    store.add("observations", crop=crop, source=json.dumps(source), thumbnail=jpeg.getvalue(), **common)


def _values(columns, themes, count, random):
    """Random values across each theme's classes. Every seventh number is missing."""
    themed, values = {theme.column: theme for theme in themes}, {}
    for column in columns:
        theme, (stem, _, end) = themed.get(column.name), column.name.rpartition("_")
        if end in ("low", "high"):
            values[column.name] = values[stem] * (0.8 if end == "low" else 1.3)
        elif column.kind in ("REAL", "INTEGER"):
            numbers = random.uniform(0, 1.2 * theme.breaks[-1] if theme else 50, count)
            values[column.name] = numbers.round() if column.kind == "INTEGER" else numbers
            values[column.name][6::7] = np.nan
        elif column.kind == "BOOLEAN":
            values[column.name] = np.arange(count) < 0.6 * count
        elif theme:
            values[column.name] = random.choice(np.array([*theme.categories, None], object), count)
        else:
            values[column.name] = ["2026-06-15" if column.kind == "DATE" else None] * count
    return values
