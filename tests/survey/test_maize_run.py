"""Simulated maize, from photos to the store."""

import datetime
from dataclasses import replace

import geopandas
import numpy as np
import pytest
import shapely

from fieldmap.crops.maize.derive import CLOSED
from fieldmap.simulate.drone import FARM, Drone
from fieldmap.simulate.maize.conditions import Conditions
from fieldmap.simulate.maize.sample import fly_over
from fieldmap.simulate.maize.stand import sow
from fieldmap.survey.run import run

AREA = shapely.box(0, 0.3, 7.2, 4.5)  # its edges lie between rows


def fly(folder, day, stage, lag=0.0, **settings):
    conditions = replace(Conditions(), stage=stage, heading_deg=90, weeds_m2=0.5)
    stand = sow(AREA.buffer(0.7).bounds, conditions, np.random.default_rng(0), lambda points: lag * (points[:, 0] > 4))
    fly_over(stand, AREA, folder / str(day), Drone(start=datetime.datetime(2026, 7, day, 10)))
    for name, shape in (("field", AREA), ("watered", shapely.box(0, 0.3, 3, 4.5))):
        geopandas.GeoSeries([FARM.unproject(shape)], crs=4326).to_file(folder / f"{name}.geojson")
    store = folder / "farm.gpkg"
    run(folder / str(day), store, fields=folder / "field.geojson", crop="maize", canopy_m=0, **settings)
    summary, cells = (geopandas.read_file(store, layer=name) for name in ("field_summary", "drought"))
    summary = summary.sort_values("date").iloc[-1]
    return stand, summary, cells[cells.flight == summary.flight].to_crs(FARM.crs)


def test_two_flights_show_where_leaves_stopped_appearing(tmp_path):
    fly(tmp_path, 1, 3.6)
    stand, summary, cells = fly(tmp_path, 7, 6, lag=2.2, reference=tmp_path / "watered.geojson")
    sown = shapely.contains_xy(AREA, *stand.whorls[:, :2].T).sum()
    assert summary.plants_m2 == pytest.approx(sown / AREA.area, rel=0.05)
    assert summary.unverified and summary.lag_basis == "reference area"
    watered, dry = cells[cells.centroid.x < 3], cells[(cells.centroid.x > 5) & cells.measured]
    assert abs(watered.leaf_lag.mean()) < 0.2 and 1.2 < dry.leaf_lag.mean() < 2.2
    assert watered.leaf_rate.mean() > 0.22 and dry.leaf_rate.mean() < 0.1
    assert set(dry.stress) <= {"mild", "severe"} and not watered.stress.isin(["mild", "severe"]).any()


def test_a_closed_canopy_is_named_and_not_counted(tmp_path):
    _, summary, cells = fly(tmp_path, 25, 12)
    assert summary.note == CLOSED and summary.unjudged_m2 == pytest.approx(AREA.area, rel=0.01)
    assert summary[["leaves", "plants_m2"]].isna().all() and cells[["plants", "leaves", "stress"]].isna().all(axis=None)
