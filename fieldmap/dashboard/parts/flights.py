"""What became of a flight's photos: before a run, from the flight check, and after it, from the store."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict

import pandas
import streamlit as st

from fieldmap.core import palettes
from fieldmap.core.figures import DASH, Row, format_area
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.figures import Card
from fieldmap.dashboard.parts.maps import Scene, show_map
from fieldmap.dashboard.parts.words import facts, html, locale, said, t, write
from fieldmap.export.wording import SCALE_SOURCES, share_seen
from fieldmap.store.opening import reading
from fieldmap.store.tables import PHOTOS
from fieldmap.survey.inspect import Inspection

MOST_FOOTPRINTS = 5000


def show_inspection(farm: Farm, found: Inspection) -> None:
    for problem in found.problems:
        write(said(problem), "warning")
    if not found.problems:
        write(t("This flight will do."), "done")
    photos = [asdict(photo) | {"path": photo.path.relative_to(found.folder).as_posix()} for photo in found.photos]
    _cards(photos)
    footprints = found.frame.unproject([photo.footprint for photo in found.photos])
    scene = Scene(list(footprints))
    for stored in farm.fields:
        scene.add(stored.field.boundary, stored.field.name, weight=2)
    # Skipped photos go first, so that a very large flight leaves out only good ones.
    placed = sorted(zip(found.photos, footprints, strict=True), key=lambda pair: not pair[0].reason)
    for photo, footprint in reversed(placed[:MOST_FOOTPRINTS]):
        colour = palettes.VERMILION if photo.reason else palettes.BLUE
        scene.add(footprint, f"{photo.path.name} {said(photo.reason or '')}", color=colour, weight=1, fillOpacity=0.15)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        show_map(scene, "footprints")
        html("legend", entries=[(palettes.BLUE, t("Usable")), (palettes.VERMILION, t("Skipped"))])
    with right:
        write(t("Ground photographed"), "heading")
        covered = [(field.field, share_seen(asdict(field))) for field in found.coverage]
        facts([*covered, (t("In all"), format_area(found.observed_m2, *locale()))])
    _skipped(photos)


def show_stored_flight(farm: Farm, flight: str) -> None:
    with reading(farm.path) as store:
        photos = store.records(PHOTOS.name, ["path", "reason", "gsd_mm", "rtk", "height_source"], flight=flight)
    _cards(photos)
    _skipped(photos)


def _cards(photos: Sequence[Row]) -> None:
    used = [photo for photo in photos if not photo["reason"]]
    cards = [Card(t("Usable photos"), f"{len(used)} / {len(photos)}")]
    if used:
        fixed = sum(photo["rtk"] == "fixed" for photo in used)
        source = statistics.mode(photo["height_source"] for photo in used)
        cards += [
            Card(t("Resolution"), f"{statistics.median(photo['gsd_mm'] for photo in used):.1f}", t("mm/px")),
            Card(t("With an RTK fix"), f"{fixed} / {len(used)}" if used[0]["rtk"] else DASH),
            Card(t("Scale from"), "", t(SCALE_SOURCES.get(source, source))),
        ]
    html("cards", cards=cards)


def _skipped(photos: Sequence[Row]) -> None:
    if skipped := [(photo["path"], said(photo["reason"])) for photo in photos if photo["reason"]]:
        st.dataframe(pandas.DataFrame(skipped, columns=[t("Skipped photo"), t("Reason")]), hide_index=True)
