"""Each kind of user, from opening the dashboard to their answer. `visit` checks that no other host is asked."""

import datetime
import json
import re
import zipfile

import pyogrio
import pytest
from playwright.sync_api import expect

from fieldmap.core import palettes
from fieldmap.dashboard.farm import open_farm
from fieldmap.planning.replant import read_plan
from fieldmap.store.opening import reading, writing
from tests.export.farm import add_flight
from tests.export.farm import field as make_field


def download(visitor, button, folder):
    with visitor.page.expect_download() as started:
        visitor.press(button)
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def test_a_click_on_a_map_that_is_partly_below_the_window_does_not_move_it(farm, visit):
    visitor = visit().open(f"field?field={open_farm(farm).season('wheat', '2026')[0]['field_id']}")
    visitor.page.set_viewport_size({"width": 1400, "height": 560})
    visitor.wait_for_map("tiles/layer")
    box = visitor.map.bounding_box()
    assert box["y"] < 530 < 560 < box["y"] + box["height"]
    visitor.page.mouse.move(box["x"] + box["width"] / 2, 545)
    visitor.page.mouse.down()
    assert visitor.map.bounding_box()["y"] == box["y"]


def test_a_manager_finds_the_weak_spot_sees_its_photo_and_corrects_the_ear_mass(farm, visit):
    plot, field = open_farm(farm).season("wheat", "2026")
    with reading(farm) as store:
        cells = store.records("ear_density", field_id=plot["field_id"], measured=True)
    weakest = min((cell for cell in cells if cell["observed_m2"] > 0.99), key=lambda cell: cell["ears_m2"])

    visitor = visit().open()
    expect(visitor.card("Total")).to_contain_text(f"{plot['yield_t'] + field['yield_t']:.2f} t")
    visitor.see_in_table(field["field"])
    visitor.click_map(*plot["geometry"].point_on_surface().coords[0])
    visitor.see("How it varies")
    expect(visitor.page.locator(".fm-title")).to_have_text(plot["field"])
    visitor.see(re.compile(f"very likely between {plot['yield_t_ha_low']:.1f} and .* the largest doubt is"))
    visitor.press("Yield zones")
    visitor.wait_for_map("column=zone")
    assert len(visitor.colours_on_map([palettes.VERMILION, palettes.YELLOW, palettes.BLUE])) == 3

    visitor.click_map(*weakest["geometry"].centroid.coords[0])
    visitor.see(f"{weakest['ears']} ringed in this view")
    expect(visitor.page.get_by_alt_text("The photo behind the cell")).to_be_visible()

    visitor.press("Ear mass and more")
    visitor.type("Ear mass (g)", "15")
    visitor.press("Update the results")
    visitor.see("Ear mass of 15 g is outside")
    visitor.type("Ear mass (g)", "1.5")
    visitor.press("Update the results")
    expect(visitor.card("Yield")).to_contain_text(f"{plot['ears_m2'] * 1.5 / 100:.1f} t/ha")

    visitor.go("Compare")
    visitor.see("Side by side")
    expect(visitor.page.locator("iframe[title*=st_folium]")).to_have_count(2)
    visitor.press("Seasons")
    visitor.see("It takes two results")


def test_a_manager_follows_maize_through_a_season(farm, visit):
    with writing(farm) as store:
        for day in ("2025-07-01", "2025-07-08"):
            add_flight(store, f"Flown {day}", day, "maize", [make_field("Dry corner", 90)])
    visitor = visit().open()
    visitor.press("Maize 2025")
    expect(visitor.card("Leaf lag")).to_contain_text("Unverified")
    visitor.go("Field")
    visitor.see("Leaves per plant through the season")
    visitor.press("Drought stress")
    visitor.wait_for_map("column=stress")
    assert len(visitor.colours_on_map([palettes.BLUE, palettes.YELLOW, palettes.VERMILION])) == 3
    visitor.go("Compare")
    visitor.press("Flights")
    expect(visitor.page.get_by_test_id("stVegaLiteChart")).to_have_count(2)
    expect(visitor.page.locator("iframe[title*=st_folium]")).to_have_count(2)


def test_a_planner_sees_who_fails_plans_the_crews_prints_and_ticks_off(farm, visit, tmp_path):
    paddies = open_farm(farm).season("rice", "2026")
    visitor = visit().open("replant")
    failing = sum(paddy["miss_verdict"] == "over" for paddy in paddies)
    expect(visitor.card("Missing hills")).to_contain_text(f"{failing} / {len(paddies)}")
    with reading(farm) as store:
        gap = store.rows("hills", ["geometry"], state="missing")["geometry"][0]
    visitor.wait_for_map("column=miss_pct")
    visitor.map.evaluate("(_, at) => { window.map.setView(at, 24, {animate: false}) }", [gap.y, gap.x])
    visitor.wait_for_map("column=state")
    assert visitor.colours_on_map([palettes.VERMILION])

    visitor.click_map(gap.x, gap.y)
    visitor.see("How it varies")
    visitor.click_map(gap.x, gap.y)
    expect(visitor.page.locator("tr", has_text="Missing hills").first).to_contain_text("%")

    visitor.go("Replanting")
    visitor.press("2. Crews")
    visitor.type("People in a crew", "3")
    visitor.press("Make the plan")
    visitor.see("Timeline")
    plan = read_plan(farm)
    assert plan.settings.people == 3
    code = plan.zones["zone"][0]
    assert code in download(visitor, "This sheet", tmp_path).read_text("utf-8")
    visitor.page.get_by_text(f"Zone {code}").click()
    expect(visitor.card("Zones done")).to_contain_text(f"1 / {len(plan.zones)}")
    assert list(read_plan(farm).done["zone"]) == [code]
    visitor.page.get_by_text(f"Zone {code}").click()
    expect(visitor.card("Zones done")).to_contain_text(f"0 / {len(plan.zones)}")


def test_an_officer_downloads_one_field_in_the_national_grid(farm, visit, tmp_path):
    name = open_farm(farm).fields[0].field.name
    visitor = visit().open("export")
    visitor.select("Fields", name)
    visitor.page.keyboard.press("Escape")
    visitor.select("Format", "Shapefiles, with a key to their short column names")
    visitor.select("Coordinate system (CRS)", "CGCS2000, 3° Gauss-Krüger zone")
    visitor.wait()
    visitor.press("Make the files")
    with zipfile.ZipFile(download(visitor, "Download", tmp_path)) as archive:
        archive.extractall(tmp_path)
    cells = pyogrio.read_dataframe(next(tmp_path.rglob("*yield_map.shp")))
    assert set(cells["field"]) == {name}
    assert cells.crs.to_epsg() == 4548
    visitor.select("Format", "CSV tables")
    expect(visitor.page.get_by_test_id("stDownloadButton")).to_have_count(0)


def test_a_manager_leaves_lodged_ground_out_and_edits_the_season_table(farm, visit):
    before = open_farm(farm).season("wheat", "2026")[0]
    west, south, east, north = before["geometry"].bounds
    visitor = visit().open("fields")
    visitor.press("Leave ground out")
    visitor.see("Click each corner")
    visitor.draw([(west, south), (west + (east - west) / 3, south), (west + (east - west) / 3, north), (west, north)])
    visitor.type("Reason", "Lodged")
    visitor.press("Leave it out")
    visitor.see("That ground is left out")
    assert open_farm(farm).season("wheat", "2026")[0]["area_m2"] == pytest.approx(before["area_m2"] * 2 / 3, rel=0.05)
    visitor.press("Count it again")
    visitor.see("That ground counts again")
    assert open_farm(farm).season("wheat", "2026")[0]["ears_m2"] == pytest.approx(before["ears_m2"])

    visitor.edit_first_row(column=2, text="济麦22")
    visitor.press("Save the table")
    visitor.see("The results follow the new settings")
    assert open_farm(farm).season("wheat", "2026")[0]["variety"] == "济麦22"


def test_a_new_farm_is_set_up_and_surveyed_though_the_tab_is_closed(served, visit, card, sample_fields):
    served[1].unlink(missing_ok=True)
    plot, other = json.loads(sample_fields.read_text("utf-8"))["features"]
    visitor = visit().open()
    visitor.press("Add fields")
    visitor.press("Draw a field")
    visitor.select("Folder or GeoTIFF", card.name)
    visitor.see("Chosen:")
    visitor.press("Show it on the map")
    visitor.wait_for_map("tiles/backdrop")
    corners = plot["geometry"]["coordinates"][0]
    visitor.draw([corners[0], corners[1], corners[2], corners[3]])
    visitor.type("Name of the field", "东田")
    visitor.press("Save the field")
    visitor.see("Saved '东田'")

    visitor.press("Upload fields")
    visitor.upload("bad.geojson", "{")
    visitor.press("Add these fields")
    visitor.see(re.compile(r"^bad\.geojson, line 1: this is not valid JSON"))
    visitor.open("fields")
    visitor.upload("more.geojson", json.dumps(other))
    visitor.press("Add these fields")
    visitor.see("Fields added or updated: 1")
    assert open_farm(served[1]).settings == {(2, "wheat", str(datetime.date.today().year)): {"variety": "Simulated B"}}

    visitor.go("New survey")
    visitor.select("Folder or GeoTIFF", card.name)
    visitor.press("Wheat")
    visitor.press("Check the flight")
    visitor.see("Ground photographed")
    expect(visitor.card("Usable photos")).to_contain_text("30 / 31")
    visitor.see_in_table("broken.jpg")
    visitor.press("Start the analysis")
    expect(visitor.page.get_by_text("You can close this tab")).to_be_visible()
    visitor.page.close()

    visitor = visit().open("survey")
    visitor.press("See the results")
    expect(visitor.card("Yield")).to_contain_text("Assumed")
    (result,) = open_farm(served[1]).results
    assert result["field"] == "东田"
    assert result["area_m2"] == pytest.approx(50.4, rel=0.05)


def test_a_pilot_plans_a_flight_and_downloads_its_missions(farm, visit, tmp_path):
    name = open_farm(farm).fields[1].field.name
    visitor = visit().open("plan")
    visitor.select("Fields", name)
    visitor.page.keyboard.press("Escape")
    visitor.select("Crop", "Wheat")
    visitor.select("Camera", "Mavic 3 Enterprise")
    visitor.press("Plan the flight")
    expect(visitor.page.locator("tr", has_text="Height above the soil")).to_contain_text("5.6 m")
    visitor.see("have not been flown")
    visitor.press("Make the missions and the card")
    with zipfile.ZipFile(download(visitor, "Download", tmp_path)) as archive:
        assert "flight-card.html" in archive.namelist()
        assert any(name.endswith(".kmz") for name in archive.namelist())
    visitor.select("Camera", "Mavic 3")
    expect(visitor.page.get_by_test_id("stDownloadButton")).to_have_count(0)
