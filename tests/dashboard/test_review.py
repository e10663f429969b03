"""Checking the model and entering measurements, in Chromium."""

import pytest
from playwright.sync_api import expect

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.review import FEWEST_CHECKS
from fieldmap.dashboard.farm import open_farm
from fieldmap.store.opening import reading
from fieldmap.survey import edits, review


def first_result(farm, crop):
    return open_farm(farm).season(crop, "2026")[0]


def waiting(farm, result):
    return review.read_sample(farm, result["flight"], result["field_id"]).waiting


def shown(visitor, check_id):
    patch = visitor.page.locator(f".fm-patch[data-patch='{check_id}']:not(.fm-sent)")
    expect(patch).to_be_visible()
    return patch


def test_two_tabs_check_ears_and_no_answer_is_lost(farm, visit):
    before = first_result(farm, "wheat")
    one = visit().open("review")
    one.press("Draw 10 patches")
    one.see("Save and go on")
    first, second, *rest = waiting(farm, before)
    model = review.read_patch(farm, first).marks
    other = visit().open("review")
    shown(other, first)

    dots = shown(one, first).locator(".fm-dot")
    expect(dots).to_have_count(len(model))
    dots.last.click()
    expect(dots).to_have_count(len(model) - 1)
    one.page.keyboard.press("Enter")
    shown(one, second)
    assert len(review.read_patch(farm, first).marks) == len(model) - 1
    other.page.get_by_text("I cannot tell").click()
    shown(other, second)
    with reading(farm) as store:
        assert store.rows("answers")["check_id"] == [first, first]

    for check_id in rest[: FEWEST_CHECKS - 1]:  # a user who finds that every fifth dot is wrong
        marks = review.read_patch(farm, check_id).marks
        review.answer(farm, check_id, marks[: round(0.8 * len(marks))])
    one.page.keyboard.press("Enter")
    one.see(f"{FEWEST_CHECKS} checked. The maps and figures are corrected.")
    after = first_result(farm, "wheat")
    assert after["ears_m2"] == pytest.approx(0.82 * before["ears_m2"], rel=0.05)
    for label, row in (("The model alone", before), ("Now", after)):
        expect(one.page.locator("tr", has_text=label)).to_contain_text(f"{row['ears_m2']:.0f} ears/m²")
    one.press("Set these checks aside")
    one.see("0 checked.")
    assert first_result(farm, "wheat")["ears_m2"] == pytest.approx(before["ears_m2"])

    edits.remove_flight(farm, before["flight"])
    with pytest.raises(FieldmapError, match="your checks"):
        edits.remove_field(farm, before["field_id"])


@pytest.mark.parametrize(("crop", "key", "value"), [("rice", "2", 1), ("maize", "7", 7)])
def test_one_key_answers_for_a_hill_or_a_plant(farm, visit, crop, key, value):
    result = first_result(farm, crop)
    review.draw_patches(farm, result["flight"], result["field_id"], 2, seed=0)
    first, second = waiting(farm, result)
    visitor = visit().open(f"review?field={result['field_id']}")
    shown(visitor, first)
    visitor.page.keyboard.press(key)
    visitor.page.keyboard.press("Enter")
    shown(visitor, second)
    assert min(review.read_patch(farm, first).marks)[2] == value


def test_grain_is_typed_quadrats_are_uploaded_and_either_can_be_undone(farm, visit):
    before = first_result(farm, "wheat")
    visitor = visit().open("review")
    visitor.press("Measure on the ground")
    visitor.press("Threshed grain")
    visitor.see("This overrules the ear mass")
    for label, text in (("Ears", "100"), ("Grain (g)", "200"), ("Moisture (%)", "13")):
        visitor.type(label, text)
    visitor.press("Add it")
    visitor.see("The ear mass comes from threshed grain.")
    assert first_result(farm, "wheat")["ear_mass_g"] == pytest.approx(2 * 0.85, rel=0.02)
    visitor.press("Set it aside")
    visitor.see("Use it again")
    assert first_result(farm, "wheat")["yield_t"] == pytest.approx(before["yield_t"])

    visitor.press("Quadrat count")
    visitor.see("It takes three quadrats")
    visitor.page.get_by_text("Upload a table of them").click()
    visitor.upload(
        "样方.csv", "地块,穗数,面积\n" + "".join(f"{before['field']},{ears},1\n" for ears in (590, 600, 610))
    )
    visitor.press("Add the table")
    visitor.see("New measurements: 3.")
    assert first_result(farm, "wheat")["ears_m2"] == pytest.approx(600, rel=0.02)
