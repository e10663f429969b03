import geopandas
import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from fieldmap.crops.rice.layers import MISSING
from fieldmap.imagery.lens import Lens
from fieldmap.imagery.view import Attitude, View
from fieldmap.simulate.drone import FARM, Drone, strips
from fieldmap.simulate.rice.paddy import Paddy
from fieldmap.simulate.rice.stand import Transplanter
from fieldmap.survey.run import run

LENS = Lens(1000, 750, 1000, 1000, 502, 373, (-0.1, 0.03, 0, 0, 0))
FIELD = shapely.box(0, 0, 5, 4)


def test_high_and_low_photos_make_one_map(tmp_path):
    stand = Transplanter(bearing_deg=30, floating=0.03).plant(FIELD.buffer(2), np.random.default_rng(0))
    views = [*strips(FIELD, LENS, 4.2, 0.3, heading=10), View(LENS, Attitude(0), 2.4, 2.1, 1.8)]
    Drone().fly(tmp_path / "photos", views, Paddy(stand, FIELD.buffer(2)).photograph)
    boundary = geopandas.GeoDataFrame(
        {"name": ["A"], "插秧日期": ["2026-05-18"]}, geometry=FARM.unproject([FIELD]), crs=4326
    )
    boundary.to_file(tmp_path / "fields.geojson")
    run(tmp_path / "photos", tmp_path / "farm.gpkg", fields=tmp_path / "fields.geojson", crop="rice", all_hills=True)

    summary = geopandas.read_file(tmp_path / "farm.gpkg", layer="field_summary").iloc[0]
    hills, true = geopandas.read_file(tmp_path / "farm.gpkg", layer="hills").to_crs(FARM.crs), stand.within(FIELD)
    assert len(hills) == summary.positions == pytest.approx(len(true.xy), rel=0.02)
    assert summary.miss_pct == pytest.approx(100 * np.mean(true.state == MISSING), abs=1)
    assert np.mean(KDTree(true.xy).query(shapely.get_coordinates(hills.geometry))[0] < 0.07) > 0.96
    assert {"qualified", "unclassified", "missing"} <= set(hills.state)
    assert 20 < summary.classified < 80 and summary.floating_pct_low <= summary.floating_pct < summary.floating_pct_high
    assert summary.row_bearing_deg == pytest.approx(30, abs=3)
    assert summary.unverified and str(summary.transplanted).startswith("2026-05-18")
