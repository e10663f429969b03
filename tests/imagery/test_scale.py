"""The distance to the surface and the yaw, on flat simulated ground."""

import datetime
from dataclasses import replace

import cv2
import numpy as np
import pytest
from affine import Affine
from PIL import Image

from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.sources import open_imagery, restore
from fieldmap.imagery.view import Attitude
from fieldmap.simulate.drone import FARM, SOIL_ELEVATION_M, Drone, photograph
from tests import ground


def place(folder, canopy_m=None, **aids):
    return list(open_imagery(folder, Aids(**aids)).place(ground.NEEDS, canopy_m).listings.values())


def save(folder, views, tagged=None, shoot=ground.shoot, drone=None, first=0, **tags):
    drone = drone or Drone()
    for number, (view, told) in enumerate(zip(views, tagged or views, strict=True), first):
        later = replace(drone, start=drone.start + datetime.timedelta(seconds=number))
        later.save(folder / f"{number:02}.jpg", shoot(view), told, **tags)


def heights(listings):
    return [listing.height_m for listing in listings]


def test_overlap_corrects_a_wrong_takeoff_height(tmp_path):
    Drone(surface_m=0.5, takeoff_m=1.1).fly(tmp_path, ground.strip([4] * 8), ground.shoot)
    listings = place(tmp_path)
    assert heights(listings) == pytest.approx([4] * 8, rel=0.015)
    assert {(listing.height_source, listing.yaw_correction_deg) for listing in listings} == {("parallax", None)}
    assert all(0.5 < listing.scale_sd_pct < 3 for listing in listings)


@pytest.mark.parametrize("distances", [[4] * 7 + [4.7] * 7, list(np.linspace(3.8, 4.9, 14))], ids=["terrace", "slope"])
def test_scale_follows_the_ground_under_a_level_flight(tmp_path, distances):
    views = ground.strip(distances)
    if distances[1] == 4:
        save(tmp_path, views, ground.strip([4] * 14))
    else:

        def sloping(view):  # a plane that falls to the north is level ground seen by a tilted camera
            tilt = np.arctan(np.diff(distances)[0] / 1.2)
            foot = view.north / np.cos(tilt) - view.distance_m * np.sin(tilt)
            attitude = Attitude(0, -90 + np.degrees(tilt))
            return ground.shoot(replace(view, attitude=attitude, north=foot, distance_m=view.distance_m * np.cos(tilt)))

        save(tmp_path, views, ground.strip([4] * 14), sloping)
    assert heights(place(tmp_path)) == pytest.approx(distances, rel=0.025)


def test_each_sortie_has_its_own_takeoff_point(tmp_path):
    save(tmp_path, ground.strip([4] * 5))
    later = Drone(takeoff_m=1.5, start=datetime.datetime(2026, 5, 20, 11))
    save(tmp_path, ground.strip([4] * 5, east=3), drone=later, first=5)
    assert heights(place(tmp_path)) == pytest.approx([4] * 10, rel=0.015)


def test_a_field_below_the_takeoff_point_is_still_measured(tmp_path):
    save(tmp_path, ground.strip([4] * 5), drone=Drone(takeoff_m=6))
    assert heights(place(tmp_path)) == pytest.approx([4] * 5, rel=0.015)


def test_lone_photos_borrow_the_level_that_pairs_measured(tmp_path):
    views = ground.strip([4] * 5)
    save(tmp_path, [*views, replace(views[0], north=19, distance_m=4.3)], drone=Drone(takeoff_m=1))
    assert heights(place(tmp_path))[-1] == pytest.approx(4.3, rel=0.015)


@pytest.mark.parametrize("wrong_deg", [30, 180])
def test_a_wrong_yaw_is_corrected(tmp_path, wrong_deg):
    save(tmp_path, ground.strip([4] * 5), ground.strip([4] * 5, yaw=wrong_deg))
    for listing in place(tmp_path):
        assert abs((listing.yaw_correction_deg + wrong_deg + 180) % 360 - 180) < 1


@pytest.mark.parametrize("turn", [Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270])
def test_resized_and_turned_files_cover_the_same_ground(tmp_path, turn):
    save(tmp_path, ground.strip([4] * 4, yaw=20))
    before = open_imagery(tmp_path).place(ground.NEEDS).sources[1]
    for path in tmp_path.iterdir():
        with Image.open(path) as image:
            image.resize((560, 420)).transpose(turn).save(path, exif=image.getexif(), xmp=image.info["xmp"], quality=95)
    after = open_imagery(tmp_path).place(ground.NEEDS).sources[1]
    assert after.view.distance_m == pytest.approx(4, rel=0.015)
    corner = before.view.to_ground(np.array([[160.0, 120]]))
    expected = (105, 420) if turn == Image.Transpose.ROTATE_90 else (315, 140)
    assert after.view.to_pixels(corner)[0] == pytest.approx(expected, abs=6)


def test_a_pattern_that_repeats_exactly_is_not_believed(tmp_path):
    pattern = np.tile(ground.soil()[:50, :50], (64, 32, 1))
    save(tmp_path, ground.strip([4] * 6), shoot=lambda view: photograph(view, pattern, ground.TO_GROUND))
    listings = place(tmp_path, canopy_m=0)
    assert heights(listings) == pytest.approx([4] * 6, rel=0.01)
    assert not any(listing.yaw_correction_deg for listing in listings)


def test_the_sky_in_water_is_not_taken_for_ground(tmp_path):
    def flooded(view):
        image = ground.shoot(view)
        image[:, 200:] = cv2.flip(ground.soil()[:480, :440], 0)
        return image

    save(tmp_path, ground.strip([4] * 5), shoot=flooded, drone=Drone(takeoff_m=1))
    assert heights(place(tmp_path)) == pytest.approx([4] * 5, rel=0.015)


def test_without_overlap_the_most_precise_tag_is_used(tmp_path):
    views = ground.strip([4, 4], step_m=15)
    save(tmp_path, views, drone=Drone(surface_m=0.6))
    assert [(one.height_source, one.height_m) for one in place(tmp_path)] == [("usual", pytest.approx(3.8))] * 2
    assert [(one.height_source, one.height_m) for one in place(tmp_path, 0.6)] == [("takeoff", pytest.approx(4))] * 2
    save(tmp_path, views, drone=Drone(takeoff_m=2), LRFTargetDistance="4.0", LRFStatus="Normal")
    assert [(one.height_source, one.height_m) for one in place(tmp_path)] == [("laser", pytest.approx(4))] * 2


def test_a_terrain_model_gives_the_height_unless_its_datum_differs(tmp_path):
    save(tmp_path / "photos", ground.strip([4, 4], step_m=15), drone=Drone(surface_m=0.6, takeoff_m=1))
    soil, transform = np.full((1, 40, 40), SOIL_ELEVATION_M, "f"), Affine(1, 0, -20, 0, -1, 20)
    found = place(tmp_path / "photos", 0.6, terrain=ground.write_raster(tmp_path / "dem.tif", soil, transform))
    assert [(one.height_source, one.height_m) for one in found] == [("terrain", pytest.approx(4))] * 2
    with pytest.raises(FieldmapError, match="above sea level"):
        place(tmp_path / "photos", 0.6, terrain=ground.write_raster(tmp_path / "dem.tif", soil + 8, transform))


def test_a_position_table_overrules_the_tags(tmp_path):
    views = ground.strip([4] * 4)
    save(tmp_path / "photos", views, [replace(view, east=5) for view in views], RtkFlag="16")
    lonlat = FARM.lonlat(np.array([view.nadir for view in views]))
    rows = [f"{number:02}.jpg,{lat:.9f},{lon:.9f},35" for number, (lon, lat) in enumerate(lonlat)]
    (table := tmp_path / "ppk.csv").write_text("\n".join(["photo,latitude,longitude,altitude", *rows]))
    assert np.array([one.lonlat for one in place(tmp_path / "photos", positions=table)]) == pytest.approx(
        lonlat, abs=1e-8
    )


def test_oblique_grounded_and_copied_photos_are_skipped(tmp_path):
    good, tilted, low = ground.strip([4, 4, 0.2], step_m=8)
    save(tmp_path, [good, good, good], [good, replace(tilted, attitude=Attitude(0, -55)), low])
    (tmp_path / "00 (1).jpg").write_bytes((tmp_path / "00.jpg").read_bytes())
    reasons = {one.path.name: one.reason for one in place(tmp_path, 0)}
    assert reasons["00.jpg"] is None
    assert "duplicate of 00.jpg" in reasons["00 (1).jpg"]
    assert "oblique" in reasons["01.jpg"]
    assert "on the ground" in reasons["02.jpg"]


def test_a_patch_shows_the_ground_where_it_lies(tmp_path):
    save(tmp_path, [replace(ground.strip([4])[0], attitude=Attitude(35, -84, 3))])
    imagery = open_imagery(tmp_path)
    source = restore(imagery.place(ground.NEEDS, 0).sources[0].describe())
    patch = source.read(source.countable(), ground.NEEDS)
    to_soil = ~ground.TO_GROUND @ imagery.frame.affine_to(FARM, source.centre) @ patch.transform
    matrix = np.reshape((Affine.translation(-0.5, -0.5) @ to_soil @ Affine.translation(0.5, 0.5))[:6], (2, 3))
    truth = cv2.warpAffine(ground.soil(), matrix, patch.image.shape[1::-1], flags=cv2.WARP_INVERSE_MAP | 1)
    assert abs(truth.astype(int) - patch.image)[80:-80, 80:-80].mean() < 3
