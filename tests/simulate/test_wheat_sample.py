import geopandas
import numpy as np
import pytest
import shapely

from fieldmap.simulate.drone import FARM
from fieldmap.simulate.wheat import WheatField
from fieldmap.simulate.wheat.sample import FIELDS, write_sample


def test_the_plot_is_covered_and_the_field_only_sampled():
    plot, field = (
        (shapely.union_all([view.countable() for view in part.views()]) & part.boundary).area / part.boundary.area
        for part in FIELDS
    )
    assert plot == pytest.approx(1)
    assert 0.05 < field < 0.2


def test_the_sample_is_labelled_and_states_its_truth(tmp_path, monkeypatch):
    monkeypatch.setattr(WheatField, "photograph", lambda field, view: np.zeros((8, 8, 3), np.uint8))
    write_sample(tmp_path / "flights", tmp_path / "fields")
    assert len(list((tmp_path / "flights" / "wheat").glob("*.JPG"))) == sum(len(part.views()) for part in FIELDS)

    table = geopandas.read_file(tmp_path / "fields" / "wheat.geojson")
    assert table["name"].str.contains("simulated").all()
    assert table["ear_mass"].isna().tolist() == [False, True]
    for part, row in zip(FIELDS, table.itertuples(), strict=True):
        boundary = FARM.project(row.geometry)
        assert boundary.hausdorff_distance(part.boundary) < 0.001
        points = np.random.default_rng(0).uniform(boundary.bounds[:2], boundary.bounds[2:], (20000, 2))
        expected = part.growth.density(points[shapely.contains_xy(boundary, *points.T)]).mean()
        assert row.true_ears_m2 == pytest.approx(expected, rel=0.015)
