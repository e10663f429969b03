"""Can I trust this number? A few minutes of checking removes the model's bias."""

import streamlit as st

from fieldmap import crops
from fieldmap.core.figures import Row
from fieldmap.crops.review import FEWEST_CHECKS, VERIFYING_CHECKS
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts import budget, measurements
from fieldmap.dashboard.parts.choices import choose_result, nothing_yet, switch
from fieldmap.dashboard.parts.downloads import offer
from fieldmap.dashboard.parts.figures import Figure, headline
from fieldmap.dashboard.parts.patch import show_patch
from fieldmap.dashboard.parts.words import explaining, said, t, title_bar, write
from fieldmap.store.totals import AMOUNTS
from fieldmap.survey import review
from fieldmap.survey.labels import export_labels

BATCH = 10


def show(farm: Farm) -> None:
    if not farm.results:
        return nothing_yet(t("There is nothing to check yet. Start a survey to get results."))
    with title_bar(t("Can I trust this number?")):
        result = choose_result(farm)
    ways = {"patches": t("Check patches"), "ground": t("Measure on the ground")}
    on_ground = result["crop"] == measurements.CROP and switch(t("Task"), ways, "checking") == "ground"
    checked = crops.get_crop(result["crop"]).review
    shown = [one for one in headline(result["crop"]) if one.is_in(result) and one.unit not in AMOUNTS]
    left, right = st.columns([3, 2], gap="large")
    with left, explaining():
        if on_ground:
            measurements.show_measurements(farm, result)
        else:
            shown = [figure for figure in shown if checked and figure.column in checked.figures]
            _patches(farm, result)
    with right:
        if shown:
            _effect(farm, result, shown, on_ground)
        if result["note"]:
            write(said(result["note"]), "hint")


def _patches(farm: Farm, result: Row) -> None:
    key = (farm.path, result["flight"], result["field_id"])
    sample, state = review.read_sample(*key), st.session_state

    def answered(check_id: int, marks: list[review.Mark] | None) -> None:
        state.pop("revisited", None)
        with explaining():
            review.answer(farm.path, check_id, marks)

    _progress(result, sample.judged)
    current = state["revisited"] if state.get("revisited") in sample.answered else next(iter(sample.waiting), None)
    if current is not None:
        write(said(sample.review.instructions), "note")
        show_patch(review.read_patch(farm.path, current), result["crop"], sample.review, answered)
    else:
        write(t("You correct the model's marks in small patches, drawn at random from the counted ground."), "note")
        if st.button(t("Draw {count} patches", count=BATCH), type="primary"):
            with st.spinner(t("Working…")):
                review.draw_patches(*key, BATCH)
            st.rerun()
    earlier = [check_id for check_id in sample.answered if current is None or check_id < current]
    with st.container(horizontal=True):
        if earlier:
            st.button(
                t("Back to the patch before"), on_click=lambda: state.update(revisited=earlier[-1]), type="tertiary"
            )
        if sample.answered and st.button(t("Set these checks aside"), type="tertiary"):
            review.withdraw(*key)
            st.rerun()
        if sample.withdrawn and st.button(t("Use the checks that were set aside"), type="tertiary"):
            review.withdraw(*key, withdrawn=False)
            st.rerun()
    if sample.answered:
        with st.expander(t("Training labels")):
            write(t("All the farm's answers, as pictures and labels to train a model on."), "hint")
            offer(
                t("Make the files"),
                lambda folder, progress: export_labels(farm.path, folder),
                "labels",
                (farm.version, "labels"),
            )


def _progress(result: Row, count: int) -> None:
    if not result.get("checks"):
        goal, text = FEWEST_CHECKS, t("{count} checked. From {goal}, your checks correct the figures.")
    elif count < VERIFYING_CHECKS and result["unverified"]:
        goal, text = VERIFYING_CHECKS, t("{count} checked. At {goal}, the unverified mark can lift.")
    else:
        goal, text = count, t("{count} checked. The maps and figures are corrected.")
    st.progress(min(count / max(goal, 1), 1.0), text.format(count=count, goal=goal))


def _effect(farm: Farm, result: Row, shown: list[Figure], on_ground: bool) -> None:
    by_column = {figure.column: figure for figure in shown}
    figure = shown[0]
    if len(shown) > 1:
        figure = by_column[switch(t("Figure"), {name: t(one.title) for name, one in by_column.items()}, "figure")]
    else:
        write(t(figure.title), "heading")
    budget.show_narrowing(farm, result, figure)
    budget.show_budget(result, figure)
    if not on_ground:
        budget.show_checks_needed(result, figure)
