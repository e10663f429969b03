"""Ticking zones off. A tick is kept by its ground, so it outlives the plan and the flight that it came from."""

import datetime
from collections.abc import Iterable
from pathlib import Path

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import shorten, tidy
from fieldmap.planning.replant.layers import DONE, ZONES
from fieldmap.store.opening import reading, writing
from fieldmap.store.seasons import PLANTING_GAP_DAYS
from fieldmap.store.store import Store


def tick(path: Path, codes: Iterable[str]) -> int:
    """Marks zones of the current plan as done, and returns how many were not already. Later plans leave them out."""
    with reading(path) as store:
        wanted = _known(store, codes, "in the current plan. Check the code against the newest sheet")
    with writing(path) as store:
        new = wanted - set(store.rows(DONE.name, ["zone"])["zone"])
        copied = [column.name for column in DONE.columns if column.name != "done_on"]
        zones = store.rows(ZONES.name, [*copied, "geometry"], zone=new)
        store.insert(DONE.name, zones, done_on=datetime.date.today().isoformat())
        store.update(ZONES.name, {"done": True}, zone=wanted)
    return len(new)


def untick(path: Path, codes: Iterable[str]) -> int:
    """Takes ticks back, whichever plan they were made in, and returns how many there were."""
    with reading(path) as store:
        wanted = _known(store, codes, "ticked off. Check the code")
    with writing(path) as store:
        count = len(store.rows(DONE.name, ["zone"], zone=wanted)["zone"])
        store.delete(DONE.name, zone=wanted)
        store.update(ZONES.name, {"done": False}, zone=wanted)
    return count


def done_ground(store: Store, near: shapely.Geometry, flown: str | None) -> shapely.Geometry:
    """What was replanted near that ground, in the crop that a flight on that day shows."""
    ticks = store.records(DONE.name, ["flown", "geometry"], near.bounds) if store.has(DONE.name) else []
    shapes = [shapely.make_valid(row["geometry"]) for row in ticks if same_crop(row["flown"], flown)]
    return shapely.union_all(shapes) if shapes else shapely.Polygon()


def same_crop(one: str | None, other: str | None) -> bool:
    if not (one and other):
        return True
    return abs((datetime.date.fromisoformat(one) - datetime.date.fromisoformat(other)).days) <= PLANTING_GAP_DAYS


def _known(store: Store, codes: Iterable[str], problem: str) -> set[str]:
    if not store.has(ZONES.name):
        raise FieldmapError(f"{store.path} has no replanting plan. Make one with fieldmap replant.")
    wanted = {tidy(code).upper() for code in ([codes] if isinstance(codes, str) else codes)}
    known = {code for layer in (ZONES, DONE) for code in store.rows(layer.name, ["zone"])["zone"]}
    if unknown := sorted(wanted - known):
        raise FieldmapError(f"{store.path}: no zone '{shorten(unknown[0])}' is {problem}. Nothing was changed.")
    return wanted
