"""One patch for the user to check. `static/patch.js` does the clicking, and sends back only the answer."""

import base64
from collections.abc import Callable

import shapely
import simplejpeg
import streamlit as st

from fieldmap.crops.review import Review
from fieldmap.dashboard.farm import themes_of
from fieldmap.dashboard.parts.words import t
from fieldmap.dashboard.site import STATIC
from fieldmap.survey.closeup import MARK
from fieldmap.survey.review import Mark, Patch

_mount = st.components.v2.component(
    "patch",
    html='<div class="fm-patch"></div>',
    css=(STATIC / "patch.css").read_text("utf-8"),
    js=(STATIC / "patch.js").read_text("utf-8"),
)


def show_patch(patch: Patch, crop: str, review: Review, on_answer: Callable[[int, list[Mark] | None], None]) -> None:
    state = st.session_state
    height, width, *_ = simplejpeg.decode_jpeg_header(patch.picture)
    # A class has the colour that the crop's maps give it.
    themes = [theme for _, theme in themes_of(crop).values() if theme.categories]
    colours = {name: colour for theme in themes for name, colour in zip(theme.categories, theme.colours, strict=True)}
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(patch.outline)))
    data = {
        "id": patch.id,
        "turn": state.get("answers_sent", 0),
        "kind": review.kind,
        "picture": f"data:image/jpeg;base64,{base64.b64encode(patch.picture).decode()}",
        "width": width,
        "height": height,
        "outline": " ".join(f"M{' '.join(f'{x:.1f},{y:.1f}' for x, y in ring)}Z" for ring in rings),
        "marks": patch.marks,
        "colour": MARK,
        "classes": [{"label": t(name), "colour": colours.get(name, MARK)} for name in review.classes],
        "words": {
            "picture": t("The patch to check"),
            "save": t("Save and go on (Enter)"),
            "unsure": t("I cannot tell"),
            "hide": t("Hide or show the marks (H)"),
            "remove": t("Remove the mark"),
        },
    }

    def answered() -> None:
        if given := state["patch"].get("answer"):
            state["answers_sent"] = state.get("answers_sent", 0) + 1
            on_answer(int(given["id"]), given["marks"])

    _mount(key="patch", data=data, on_answer_change=answered)
