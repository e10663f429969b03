"""Where are my fields, what grows in them, and what ground should not count?"""

import datetime

import shapely
import streamlit as st

from fieldmap.core.figures import format_area
from fieldmap.dashboard.farm import Farm
from fieldmap.dashboard.parts.choices import choose, switch
from fieldmap.dashboard.parts.files import pick_imagery, progress_bar, saved, upload
from fieldmap.dashboard.parts.layers import MOST_TAGS, add_left_out
from fieldmap.dashboard.parts.maps import Event, Scene, show_map
from fieldmap.dashboard.parts.seasons import season_table
from fieldmap.dashboard.parts.words import changes, crop_names, done, explaining, locale, t, title_bar, write
from fieldmap.dashboard.tiles.backdrop import keep
from fieldmap.fields.boundaries import read_fields
from fieldmap.fields.boundaries.gdal import SHAPEFILE_PARTS
from fieldmap.fields.field import Field
from fieldmap.survey import edits
from fieldmap.survey.backdrop import make_backdrop


def show(farm: Farm) -> None:
    with title_bar(t("Your fields")):
        now = datetime.date.today().year
        years = {year for _, year in farm.seasons} | {year for _, _, year in farm.settings}
        years |= {str(now + later) for later in (-1, 0, 1)}
        st.session_state.setdefault("year", farm.seasons[0][1] if farm.seasons else str(now))
        year = choose(t("Season"), {year: year for year in sorted(years, reverse=True)}, "year", width=140)
    tasks = {"upload": t("Upload fields"), "draw": t("Draw a field")}
    if farm.fields:
        tasks |= {"leave": t("Leave ground out"), "rename": t("Rename or remove")}
    task = switch(t("Task"), tasks, "task")
    left, right = st.columns([2, 1], gap="medium")
    with right, explaining():
        {"upload": _upload, "draw": _draw, "leave": _leave_out, "rename": _rename}[task](farm, year)
    with right, st.expander(t("Backdrop to draw over"), expanded=not farm.fields and task == "draw"), explaining():
        _backdrop()
    with left:
        _map(farm, year, task)
    if farm.fields:
        write(t("Crops, varieties and dates in {year}", year=year), "heading")
        crop = switch(t("Crop"), crop_names(), "crop")
        write(t("Tick the fields that grow this crop, and double-click a cell to edit it."), "hint")
        season_table(farm, crop, year)


def _map(farm: Farm, year: str, task: str) -> None:
    def heard(event: Event) -> None:
        if "drawn" in event:
            st.session_state["corners"] = event["drawn"]
        elif event.get("id"):
            st.session_state["field_id"] = event["id"]

    key, extent = st.session_state.get("backdrop", (None, None))
    boundaries = {stored.id: stored.field.boundary for stored in farm.fields}
    chosen = st.session_state.get("field_id") if task in ("leave", "rename") else None
    around = (
        [boundaries[chosen]] if task == "leave" and chosen in boundaries else [extent] if key else boundaries.values()
    )
    scene = Scene(list(around), drawing=task in ("draw", "leave"))
    if key:
        scene.add_tiles("backdrop", farm, key=key)
    if farm.results:
        scene.add_tiles("photos", farm, year=year)
    for stored in farm.fields:
        look = {"color": "#0072b2", "weight": 4 if stored.id == chosen else 2, "fillOpacity": 0.06}
        tag = stored.field.name if len(farm.fields) <= MOST_TAGS else None
        scene.add(stored.field.boundary, stored.field.name, id=stored.id, tag=tag, **look)
    add_left_out(scene, farm, season=year)
    if scene.drawing and (corners := st.session_state.get("corners")):
        scene.add(shapely.Polygon(corners), color="#d55e00", weight=3, fillOpacity=0.25)
    show_map(scene, "fields_map", heard)


def _upload(farm: Farm, year: str) -> None:
    write(t("A GeoPackage, GeoJSON, KML, KMZ, a Shapefile (zipped, or all its files), or a table of corners."), "hint")
    files = upload(t("Boundary files"), "boundaries", accept_multiple_files=True)
    if st.button(t("Add these fields"), type="primary", disabled=not files):
        with saved(files) as paths:
            # A Shapefile's parts are read together, through any one of them.
            wholes = {
                path.with_suffix(".shp") if path.suffix.lower() in SHAPEFILE_PARTS else path: path for path in paths
            }
            added = edits.add_fields(
                farm.path, [field for path in wholes.values() for field in read_fields(path)], year
            )
        done(t("Fields added or updated: {count}.", count=len(added)))


def _drawn() -> shapely.Geometry | None:
    if not (corners := st.session_state.get("corners")):
        write(t("Click each corner on the map, then press Finish."), "note")
        return None
    area = edits.outline(corners)
    write(t("Drawn: {area}. Draw again to replace it.", area=format_area(Field("", area).area_m2, *locale())), "note")
    return area


def _draw(farm: Farm, year: str) -> None:
    if not (farm.fields or "backdrop" in st.session_state or st.session_state.get("basemap")):
        return write(t("The map is empty. First choose a backdrop below, or switch on an online basemap."), "note")
    area = _drawn()
    with st.form(f"new field {changes()}", border=False):
        name = st.text_input(t("Name of the field"), max_chars=edits.LONGEST_NAME)
        if st.form_submit_button(t("Save the field"), type="primary", disabled=area is None):
            (added,) = edits.add_fields(farm.path, [Field(name, area)], year)
            del st.session_state["corners"]
            done(t("Saved '{name}'.", name=added.field.name))
    write(t("To correct a boundary, draw it again under the same name. It holds from the next survey."), "hint")


def _leave_out(farm: Farm, year: str) -> None:
    field_id = _choose_field(farm)
    grown = {crop: name for crop, name in crop_names().items() if (field_id, crop, year) in farm.settings}
    crop = choose(t("Crop"), grown or crop_names(), "left_out_crop")
    area = _drawn()
    with st.form(f"left out {changes()}", border=False):
        reason = st.text_input(t("Reason"), max_chars=edits.LONGEST_NAME, placeholder=t("Such as lodging"))
        if st.form_submit_button(t("Leave it out"), type="primary", disabled=area is None):
            with st.spinner(t("Working…")):
                edits.leave_out(farm.path, area, crop, year, reason)
            del st.session_state["corners"]
            done(t("That ground is left out of the results of {year}.", year=year))
    names = {stored.id: stored.field.name for stored in farm.fields}
    for row in (row for row in farm.left_out if row["season"] == year):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            area_text = format_area(Field("", row["geometry"]).area_m2, *locale())
            write(
                " · ".join(filter(None, (names.get(row["field_id"]), t(row["crop"]), row["reason"], area_text))), "hint"
            )
            if st.button(t("Count it again"), f"undo {row['fid']}"):
                edits.take_back(farm.path, row["fid"])
                done(t("That ground counts again."))


def _rename(farm: Farm, year: str) -> None:
    stored = farm.field(_choose_field(farm))
    with st.form(f"rename {stored.id}", border=False):
        name = st.text_input(t("New name"), stored.field.name, max_chars=edits.LONGEST_NAME)
        if st.form_submit_button(t("Rename"), type="primary"):
            edits.rename_field(farm.path, stored.id, name)
            done(t("Saved '{name}'.", name=name))
    with st.popover(t("Remove this field")):
        write(t("Its boundary and settings are deleted. This cannot be undone."))
        removing = st.button(t("Yes, remove it"), type="primary")
    if removing:
        edits.remove_field(farm.path, stored.id)
        done(t("Removed '{name}'.", name=stored.field.name))


def _choose_field(farm: Farm) -> int:
    names = {stored.id: stored.field.name for stored in farm.fields}
    st.session_state["field_id"] = choose(t("Field"), names, "field_id")
    return st.session_state["field_id"]


def _backdrop() -> None:
    write(t("Any high flight or coarse GeoTIFF will do. With a network, so will an online basemap."), "hint")
    imagery = pick_imagery("backdrop_path")
    if st.button(t("Show it on the map"), disabled=imagery is None) and imagery:
        with progress_bar() as progress:
            backdrop = make_backdrop(imagery, progress)
        st.session_state["backdrop"] = keep(backdrop), backdrop.extent
