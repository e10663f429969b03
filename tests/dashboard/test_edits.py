import shutil

import cv2
import numpy as np
import pytest
import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.dashboard.farm import open_farm
from fieldmap.fields.field import Field
from fieldmap.store.opening import reading, writing
from fieldmap.survey import edits
from fieldmap.survey.backdrop import make_backdrop
from fieldmap.survey.closeup import closeup
from fieldmap.survey.demo import demo
from fieldmap.survey.edits import SeasonEdit

ELSEWHERE = shapely.box(10, 50, 10.001, 50.001)


def plot_of(store):
    return open_farm(store).season("wheat", "2026")[0]


def test_grain_counts_overrule_the_ear_mass_and_clearing_them_makes_the_yield_assumed(store):
    edits.set_seasons(store, [SeasonEdit(1, "wheat", "2026", {"grains_per_ear": 40, "kernel_mass": "50"})])
    assert plot_of(store)["yield_t_ha"] == pytest.approx(plot_of(store)["ears_m2"] * 40 * 0.05 * 0.85 / 100)
    assert not plot_of(store)["yield_assumed"]
    edits.set_seasons(store, [SeasonEdit(1, "wheat", "2026", {"kernel_mass": None})])
    assert plot_of(store)["yield_assumed"]
    assert open_farm(store).settings[1, "wheat", "2026"] == {"variety": "Simulated A", "grains_per_ear": 40}


GOOD = SeasonEdit(1, "wheat", "2026", {"variety": "New"})


@pytest.mark.parametrize(
    ("edit", "arguments", "message"),
    [
        (edits.set_seasons, [[GOOD, SeasonEdit(2, "wheat", "2026", {"ear_mass": 99})]], "Check its unit"),
        (edits.set_seasons, [[SeasonEdit(1, "wheat", "2026", {"earmass": 1})]], "no setting named"),
        (edits.set_seasons, [[SeasonEdit(1, "wheat", "2026", None)]], "has results"),
        (edits.remove_field, [1], "has results"),
        (edits.rename_field, [1, "Wheat field (simulated)"], "already named"),
        (edits.rename_field, [99, "A"], "no longer"),
        (edits.add_fields, [[Field(" ", ELSEWHERE)], "2026"], "needs a name"),
        (edits.leave_out, [ELSEWHERE, "wheat", "2026"], "outside every field"),
    ],
)
def test_a_mistaken_edit_is_explained_and_changes_nothing(store, edit, arguments, message):
    before = store.read_bytes()
    with pytest.raises(FieldmapError, match=message):
        edit(store, *arguments)
    assert store.read_bytes() == before


def test_a_whole_field_can_be_left_out_and_taken_back(store):
    before = plot_of(store)
    edits.leave_out(store, before["geometry"].buffer(1e-5), "wheat", "2026", "Hail")
    assert plot_of(store)["yield_t"] is None
    edits.take_back(store, open_farm(store).left_out[0]["fid"])
    assert plot_of(store)["yield_t"] == pytest.approx(before["yield_t"])


def test_removing_a_flight_keeps_what_the_user_entered(store):
    edits.remove_flight(store, plot_of(store)["flight"])
    assert open_farm(store).season("wheat", "2026") == []
    assert open_farm(store).settings[1, "wheat", "2026"]["ear_mass"] == 1.3
    edits.remove_field(store, 1)
    assert 1 not in [stored.id for stored in open_farm(store).fields]


def test_an_uploaded_field_cannot_make_the_dashboard_read_a_file(store, tmp_path):
    (tmp_path / "private.csv").write_text("secret")
    attributes = {"crop": "玉米", "播期": "2026/6/15", "weather": str(tmp_path / "private.csv")}
    (added,) = edits.add_fields(store, [Field("A", ELSEWHERE, attributes)], "2026")
    assert open_farm(store).settings[added.id, "maize", "2026"] == {"sown": "2026-06-15"}


def test_a_drawn_line_may_cross_itself_but_must_enclose_ground():
    assert edits.outline(np.array([(0, 0), (1, 1), (1, 0), (0, 1)]) / 100).area == pytest.approx(0.5e-4)
    with pytest.raises(FieldmapError, match="no ground"):
        edits.outline([(0, 0), (1, 1), (2, 2)])
    with pytest.raises(FieldmapError, match="km across"):
        edits.outline([(0, 0), (1, 1), (1, 0)])


def test_a_closeup_rings_the_cells_ears_and_falls_back_to_the_thumbnail(store):
    with reading(store) as opened:
        cell = max(opened.records("ear_density", field_id=1), key=lambda row: row["ears"] or 0)
        unseen = next(row for row in opened.records("ear_density") if not row["observed_m2"])
    asked = (store, cell["flight"], "wheat", cell["geometry"], cell["geometry"].centroid)
    sharp = closeup(*asked)
    with writing(store) as opened:
        opened.connection.execute("UPDATE observations SET source = replace(source, 'DJI_', 'gone_')")
    blurred = closeup(*asked)
    assert (sharp.sharp, blurred.sharp) == (True, False)
    assert sharp.found == blurred.found == cell["ears"]
    greens = [cv2.resize(one.image[..., 1], (50, 50), interpolation=cv2.INTER_AREA).ravel() for one in (sharp, blurred)]
    assert np.corrcoef(greens)[0, 1] > 0.9
    assert closeup(store, cell["flight"], "wheat", unseen["geometry"], unseen["geometry"].centroid) is None


def test_a_folder_with_no_photos_makes_no_backdrop(tmp_path):
    with pytest.raises(FieldmapError, match="can be placed"):
        make_backdrop(tmp_path)


def test_the_demo_never_touches_a_farms_own_store_or_redoes_its_work(sample_store, tmp_path):
    own, again = tmp_path / "own.gpkg", shutil.copy(sample_store, tmp_path / "again.gpkg")
    edits.add_fields(own, [Field("Mine", ELSEWHERE)], "2026")
    before = own.read_bytes()
    with pytest.raises(FieldmapError, match="fields of your own"):
        demo(own)
    assert own.read_bytes() == before
    assert demo(again) == []
