"""Whatever befalls a table of measurements or seasons, it gives sound values or a message."""

import contextlib
import json
import math

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.core.errors import FieldmapError
from fieldmap.crops import get_crop
from fieldmap.fields.field import Field
from fieldmap.survey import seasons
from fieldmap.survey.measurements import AMOUNTS, read_measurements
from tests.damage import damaged

MEASUREMENTS = {
    "quadrat": "field,ears,area (m2),lat,lon\n东田,120,0.25,33.21,116.52\nB,131,0.25,,\n",
    "grain": "品种;穗数;籽粒重(g);水分;分区\n济麦22;100;150,5;14%;高\n",
    "harvest": "field\tharvest/kg\tmoisture\nA\t2,500.5\t0.14\n",
}
SEASONS = (
    "field,crop,ear_mass,transplanted,row_spacing,sown\nA,wheat,1.4,,,\nB,水稻,,2026-06-10,0.3,\nC,maize,,,,1/6/2026\n"
)


@pytest.mark.parametrize("kind", MEASUREMENTS)
@given(st.data())
def test_a_damaged_table_of_measurements(tmp_path, kind, data):
    (path := tmp_path / "a.csv").write_bytes(MEASUREMENTS[kind].encode())
    assert read_measurements(path, kind)
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    with contextlib.suppress(FieldmapError):
        for one in read_measurements(path, kind):
            assert all(map(math.isfinite, [*(getattr(one, name) for name in AMOUNTS[kind]), *(one.lonlat or ())]))


@given(damaged(SEASONS.encode()))
def test_a_damaged_table_of_seasons(tmp_path, content):
    (path := tmp_path / "a.csv").write_bytes(content)
    with contextlib.suppress(FieldmapError):
        for field in seasons.with_table([Field(name, shapely.box(0, 0, 1, 1)) for name in "ABC"], path):
            crop = seasons.choose_crop(field, None, []) or get_crop("wheat")
            json.dumps(seasons.merge(crop, seasons.from_attributes(crop, field, ())), allow_nan=False)


@pytest.mark.parametrize("header", ["Field name", "plot", "田块名称"])
def test_a_table_of_seasons_names_its_fields_as_a_boundary_file_does(tmp_path, header):
    (path := tmp_path / "a.csv").write_text(f"{header},crop\nA,rice\n", encoding="utf-8")
    (field,) = seasons.with_table([Field("A", shapely.box(0, 0, 1, 1))], path)
    assert field.attributes == {"crop": "rice"}


@pytest.mark.parametrize("blank", ["", "-", "/", "n/a", "无"])
def test_a_cell_with_no_value_leaves_the_boundary_files_own(tmp_path, blank):
    (path := tmp_path / "a.csv").write_text(f"field,ear_mass,variety\nA,{blank},{blank}\n", encoding="utf-8")
    attributes = {"ear_mass": 1.4, "kernel_mass": blank}
    (field,) = seasons.with_table([Field("A", shapely.box(0, 0, 1, 1), attributes)], path)
    assert seasons.from_attributes(get_crop("wheat"), field, ()) == {"ear_mass": 1.4}
