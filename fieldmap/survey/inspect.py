"""Whether a flight will do, told in seconds and before the pilot leaves the field."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import shapely
import shapely.affinity

from fieldmap.core.errors import UnusableImage
from fieldmap.core.files import write_csv
from fieldmap.core.parallel import Progress, in_order, silent
from fieldmap.crops import get_crop
from fieldmap.fields.coverage import represents
from fieldmap.fields.field import Field
from fieldmap.fields.grid import Grid, default_cell_m
from fieldmap.fields.shapes import in_frame
from fieldmap.fields.shares import shares_of
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.card import reading_card
from fieldmap.imagery.decode import folder_of
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.listing import OUTSIDE, Listing, Placement
from fieldmap.imagery.patch import Needs, Source
from fieldmap.imagery.placed import PlacedPhoto
from fieldmap.imagery.sources import open_imagery
from fieldmap.models.model import find_model
from fieldmap.survey.request import CANOPY_LIMITS_M, check_metres
from fieldmap.survey.targets import NEAR_M, fields_near

MOST_PAIRS = 30
"""Enough to know the scale; a run matches every photo."""
_COLUMNS = ("gsd_mm", "status", "reason", "height_m", "height_source", "scale_sd_pct", "rtk", "yaw_correction_deg")


@dataclass(frozen=True)
class Coverage:
    field: str
    area_m2: float
    observed_m2: float
    represented: bool
    """Whether the photos are spread well enough to give a whole-field figure."""


@dataclass(frozen=True)
class Inspection:
    folder: Path
    frame: Frame
    photos: list[Listing]
    """Their footprints are in `frame`."""
    observed_m2: float
    coverage: list[Coverage]
    coarsest_gsd_mm: float
    problems: list[str]
    """Why the flight will not do as it is. Empty if it will."""

    @property
    def used(self) -> list[Listing]:
        return [photo for photo in self.photos if not photo.reason]

    @property
    def retakes(self) -> list[Listing]:
        """Spoilt photos whose ground no other photo shows."""
        return [photo for photo in self.photos if photo.retake]

    def write_csv(self, path: Path) -> None:
        rows = (
            [
                photo.path.name,
                *(_rounded(getattr(photo, column)) for column in (*_COLUMNS, "sharpness", "retake")),
                *(photo.lonlat or (None, None)),
                photo.path.relative_to(self.folder).as_posix(),
            ]
            for photo in self.photos
        )
        write_csv(path, ["photo", *_COLUMNS, "sharpness", "retake", "lon", "lat", "path"], rows)


def inspect(
    imagery: str | Path,
    *,
    crop: str | None = None,
    fields: Sequence[Field] = (),
    canopy_m: float | None = None,
    model: str | Path | None = None,
    aids: Aids | None = None,
    progress: Progress = silent,
) -> Inspection:
    """Check resolution, sharpness, RTK status and coverage, without counting. With no crop, the ground is bare."""
    check_metres("--canopy-height", canopy_m, *CANOPY_LIMITS_M)
    needs = Needs.of_bare_ground()
    if crop:
        needs = get_crop(crop).needs(find_model(get_crop(crop).job, model))
    opened = open_imagery(Path(imagery), replace(aids or Aids(), fields=[one.boundary for one in fields]), progress)
    frame = opened.frame
    near = fields_near(fields, opened, NEAR_M)
    areas = {field.name: in_frame(field.boundary, frame) for field in near}
    placement = opened.place(needs, canopy_m, None, progress, MOST_PAIRS)
    wanted = shapely.union_all(list(areas.values())) if fields else None
    sources = _screen(placement, needs, wanted, progress)

    footprints = [source.countable() for source in sources]
    photos = list(placement.listings.values())
    _mark_retakes(photos, footprints, wanted)
    tree = shapely.STRtree(footprints)
    coverage = [_coverage(name, area, [sources[at] for at in tree.query(area)]) for name, area in areas.items()]
    coverage = [field for field in coverage if field.observed_m2]

    problems = [
        f"The photos only graze '{field.field}'. Add photos spread over all of it."
        for field in coverage
        if not field.represented
    ]
    if fields and len(opened.lonlat) and placement.sources and not coverage:
        from fieldmap.fields.mismatch import explain_miss

        problems.append(explain_miss(fields, opened.lonlat))
    elif not sources:
        problems.append("No photo can be counted.")
    elif retakes := sum(photo.retake for photo in photos):
        problems.append(f"Retake the spoilt photos whose ground no other photo shows: {retakes}.")
    observed_m2 = shapely.union_all(footprints).area
    return Inspection(folder_of(opened.path), frame, photos, observed_m2, coverage, needs.coarsest_gsd_mm, problems)


def _screen(placement: Placement, needs: Needs, wanted: shapely.Geometry | None, progress: Progress) -> list[Source]:
    """The sources that are over a field, whole, sharp and well exposed."""

    def screen(source: Source) -> None:
        if isinstance(source, PlacedPhoto):
            listing = placement.listings[source.path]
            try:
                if wanted is not None and not source.countable().intersects(wanted):
                    raise UnusableImage(OUTSIDE)
                with reading_card(source.path):
                    listing.sharpness = source.screen(needs)
            except UnusableImage as error:
                listing.reason = str(error)

    in_order(screen, placement.sources, "Checking sharpness", progress)
    return [source for source in placement.sources if not placement.listings[source.path].reason]


def _mark_retakes(photos: Sequence[Listing], seen: Sequence[shapely.Geometry], wanted: shapely.Geometry | None) -> None:
    tree = shapely.STRtree(seen)
    for photo in photos:
        if photo.reason and photo.footprint and tree.geometries.size:
            # A photo's rim is not counted, so only the loss of its middle matters.
            middle = shapely.affinity.scale(photo.footprint, 0.5, 0.5)
            middle = middle if wanted is None else middle.intersection(wanted)
            lost = middle.difference(shapely.union_all(tree.geometries[tree.query(middle)]))
            photo.retake = lost.area > 0.02 * photo.footprint.area


def _coverage(name: str, area: shapely.Geometry, sources: Sequence[Source]) -> Coverage:
    shares = [share for share in shares_of(area, sources) if not share.is_empty]
    represented = bool(shares) and represents(Grid(area, default_cell_m(area.area)), shares)
    return Coverage(name, area.area, sum(share.area for share in shares), represented)


def _rounded(value: object) -> object:
    return round(value, 3) if isinstance(value, float) else value
