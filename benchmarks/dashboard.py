"""How fast the dashboard shows a farm of 200 fields, a million cells and 20,000 photos, in Chromium.

python -m benchmarks.dashboard STORE.gpkg    (the store is made if it does not exist, in about a minute)

Any other store, such as the demo's, gets only the first table: the server's CPU time for each page with its tiles.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import psutil
import shapely
from playwright.sync_api import sync_playwright

from fieldmap import crops
from fieldmap.dashboard.farm import open_farm
from fieldmap.dashboard.pages.shell import PAGES
from fieldmap.dashboard.parts.layers import zoom_of_cells
from fieldmap.fields.field import Field
from fieldmap.fields.grid import Grid
from fieldmap.imagery.frame import Frame
from fieldmap.store.fields import put_fields
from fieldmap.store.opening import writing
from fieldmap.store.tables import summary_layer
from tests.dashboard.browsing import Visitor, dashboard, launch

FIELDS, WIDTH_M, LENGTH_M, CELL_M = 200, 100, 200, 2.0
PHOTOS_A_FIELD = 100
LOADED = """column => {
    const tiles = [...document.querySelectorAll(`img.leaflet-tile[src*='column=${column}']`)];
    return tiles.length && tiles.every(tile => tile.complete);
}"""


def make_store(path: Path) -> None:
    farm, random = Frame(116.5, 33.2), np.random.default_rng(0)
    corners = np.transpose(np.divmod(np.arange(FIELDS), 10)) * (WIDTH_M + 6, LENGTH_M + 6)
    boxes = farm.unproject(shapely.box(*corners.T, *(corners + np.array([WIDTH_M, LENGTH_M])).T))
    season = {"flight": "May", "crop": "wheat", "season": "2026"}
    thumbnail = cv2.imencode(".jpg", random.integers(40, 120, (60, 90, 3), np.uint8))[1].tobytes()
    with writing(path) as store:
        store.ensure(summary_layer(crops.summary_of("wheat")), *crops.layers_of("wheat"))
        store.add("flights", flight="May", date="2026-05-20", origin_lon=farm.lon, origin_lat=farm.lat)
        for stored in put_fields(store, [Field(f"Field {number}", box) for number, box in enumerate(boxes, 1)]):
            grid, key = Grid(stored.frame.project(stored.field.boundary), CELL_M), {"field_id": stored.id}
            store.add("flight_fields", cell_m=CELL_M, settings="{}", **key, **season)
            key["field"] = stored.field.name
            ears = random.normal(520, 60) + 90 * np.sin(grid.centres / 17).sum(axis=1)
            cells = {"geometry": stored.frame.unproject(grid.cells), "measured": random.random(len(grid)) < 0.2}
            store.insert("ear_density", cells | {"ears_m2": ears}, flight="May", **key)
            store.insert("yield_map", cells | {"yield_t_ha": ears * 0.013}, flight="May", **key)
            nadirs = grid.centres[:: len(grid) // PHOTOS_A_FIELD]
            shares = stored.frame.unproject(shapely.box(*(nadirs - [3, 2]).T, *(nadirs + np.array([3, 2])).T))
            store.insert("observations", {"geometry": shares}, flight="May", crop="wheat", thumbnail=thumbnail)
            area_m2 = grid.area.area
            means = {"ears_m2": 1, "yield_t_ha": 0.013, "yield_t": 0.013 * area_m2 / 1e4}
            ends = {"": 1, "_low": 0.8, "_high": 1.2}
            row = {name + end: ears.mean() * means[name] * ends[end] for name in means for end in ends}
            row |= {"area_m2": area_m2, "observed_m2": area_m2 / 5, "date": "2026-05-20", "budget": json.dumps({})}
            store.add("field_summary", geometry=stored.field.boundary, **key, **season, **row)


def time_pages(path: Path) -> None:
    with dashboard(path) as url, sync_playwright() as playwright:
        server = next(child for child in psutil.Process().children() if "dashboard" in child.cmdline())
        visitor = Visitor(launch(playwright).new_context(viewport={"width": 1400, "height": 1000}), url).open("plan")
        for title, _ in PAGES.values():
            start = sum(server.cpu_times()[:2])
            visitor.go(title)
            used = None
            while used != (used := round(sum(server.cpu_times()[:2]) - start, 1)):  # until the server is idle
                visitor.page.wait_for_timeout(1500)
            visitor.wait()
            print(f"{title}: {used:.1f} s of CPU")


def time_maps(path: Path) -> None:
    results = open_farm(path).season("wheat", "2026")
    middle = results[105]["geometry"].centroid
    with dashboard(path) as url, sync_playwright() as playwright:
        visitor = Visitor(launch(playwright).new_context(viewport={"width": 1400, "height": 1000}), url)
        visitor.page.wait_for_timeout(3000)  # as long as a browser takes to open

        def timed(what: str, act: Callable[[], object], column: str | None = None) -> None:
            start = time.perf_counter()
            act()
            frame = visitor.page.wait_for_selector("iframe[title*=st_folium]").content_frame()
            assert frame is not None
            frame.wait_for_function(LOADED if column else "() => document.querySelector('canvas')", arg=column)
            print(f"{what}: {time.perf_counter() - start:.2f} s")
            visitor.wait()

        def zoom_in() -> None:
            view = [[middle.y, middle.x], zoom_of_cells(results)]
            visitor.map.evaluate("(_, [at, zoom]) => { window.map.setView(at, zoom, {animate: false}) }", view)

        timed("First map, of a new server in a new browser", lambda: visitor.page.goto(url))
        timed("The same on reloading", visitor.page.reload)
        visitor.page.get_by_text("Show cells").click()
        visitor.see("Cells appear as you zoom in.")
        timed("The widest view with cells", zoom_in, "yield_t_ha")
        timed("Another layer there", lambda: visitor.press("Ear density"), "ears_m2")
        visitor.open("field").wait_for_map("tiles/layer")
        timed("Another layer of one field", lambda: visitor.press("Ear density"), "ears_m2")


if __name__ == "__main__":
    store = Path(sys.argv[1])
    if not store.exists():
        make_store(store)
    time_pages(store)
    if len(open_farm(store).results) == FIELDS:
        time_maps(store)
