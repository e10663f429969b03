"""The pipeline: place the imagery, observe each image's share, then derive the layers and commit."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.parallel import Progress, silent
from fieldmap.crops.base import Plot
from fieldmap.fields.field import Field
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.listing import OUTSIDE, Listing
from fieldmap.imagery.patch import Needs
from fieldmap.imagery.sources import Imagery, open_imagery
from fieldmap.models.model import find_model
from fieldmap.store import opening
from fieldmap.store.checkpoints import Checkpoints, checkpoints
from fieldmap.store.tables import PHOTOS
from fieldmap.survey.derive import derive
from fieldmap.survey.observe import Task, observe_flight
from fieldmap.survey.record import Counted, record
from fieldmap.survey.request import Request
from fieldmap.survey.targets import choose_targets, given_fields

PathLike = str | Path


@dataclass(frozen=True)
class Result:
    flight: str
    fields: list[dict[str, Any]]
    """The flight's rows of `field_summary`."""
    photos: list[dict[str, Any]]
    """Its rows of `photos`."""


def run(
    imagery: PathLike,
    out: PathLike,
    *,
    fields: PathLike | None = None,
    crop: str | None = None,
    flight: str | None = None,
    date: datetime.date | None = None,
    cell_m: float | None = None,
    canopy_m: float | None = None,
    margin_m: float = 0,
    frame_m: float | None = None,
    model: PathLike | None = None,
    scheduler: str | None = None,
    seasons: PathLike | None = None,
    positions: PathLike | None = None,
    terrain: PathLike | None = None,
    bands: tuple[int, ...] | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Analyse a folder of photos or an orthomosaic, and add it as a flight to the GeoPackage `out`.

    The arguments are the options of `fieldmap run`; `settings` are the crop's own, such as `ear_mass=1.4`.
    With `frame_m`, each photo shows a sampling frame of that inner side in wheat, and only its inside is counted.
    Raises `FieldmapError`, and leaves the store as it was, if nothing can be counted.
    """
    aids = Aids(_path(positions), _path(terrain), bands)
    request = Request(
        Path(imagery),
        Path(out),
        fields=_path(fields),
        crop=crop or (None if frame_m is None else "wheat"),
        flight=flight,
        date=date,
        cell_m=cell_m,
        canopy_m=canopy_m,
        margin_m=margin_m,
        frame_m=frame_m,
        model=model,
        scheduler=scheduler,
        seasons=_path(seasons),
        aids=aids,
        settings=settings,
    )
    boundaries = given_fields(request)
    opened = _open(request, replace(aids, date=date, fields=[one.boundary for one in boundaries]), progress)
    with checkpoints(request.out, opened.path) as done:
        counted = _count(request, opened, boundaries, done, progress)
        with opening.writing(request.out) as store:
            name = record(store, request, counted)
            derive(store, name, progress=progress)
            return Result(name, store.records("field_summary", flight=name), store.records(PHOTOS.name, flight=name))


def _open(request: Request, aids: Aids, progress: Progress) -> Imagery:
    if request.frame_m is None:
        return open_imagery(request.imagery, aids, progress)
    from fieldmap.survey.frame_photos import FramePhotos

    return FramePhotos.open(request.imagery, request.frame_m, aids)


def _count(
    request: Request, imagery: Imagery, fields: Sequence[Field], done: Checkpoints, progress: Progress
) -> Counted:
    if not len(imagery.lonlat):
        raise _nothing_counted(imagery, (), list(imagery.place(Needs.of_bare_ground()).listings.values()))
    targets = choose_targets(request, imagery, fields)
    crops = {target.crop.name: target.crop for target in targets}
    models = {name: find_model(crop.job, request.model) for name, crop in crops.items()}
    tasks: list[Task] = []
    listings: dict[Path, Listing] = {}
    for name, crop in crops.items():
        own = [target for target in targets if target.crop is crop]
        # A frame belongs to one field, so fields that touch are then kept apart.
        join = shapely.GeometryCollection if request.frame_m else shapely.union_all
        area = join([target.area for target in own]) if own[0].field else None
        placement = imagery.place(crop.needs(models[name]), request.canopy_m, area, progress)
        everywhere = shapely.MultiPolygon([source.countable() for source in placement.sources]).envelope
        plots = [Plot(target.area if target.field else everywhere, target.settings) for target in own]
        tasks += observe_flight(placement, plots, name, models[name], imagery.frame, done, request.scheduler, progress)
        listings |= {
            path: listing
            for path, listing in placement.listings.items()
            if path not in listings or listings[path].reason == OUTSIDE or not listing.reason
        }
    if not tasks:
        raise _nothing_counted(imagery, fields, list(listings.values()))
    return Counted(imagery, fields, targets, models, tasks, done, listings)


def _nothing_counted(imagery: Imagery, fields: Sequence[Field], listings: Sequence[Listing]) -> FieldmapError:
    if not listings and not len(imagery.lonlat):
        return FieldmapError(f"{imagery.path} holds no photos. Give the folder of JPEG files from the drone's card.")
    placed = [listing for listing in listings if listing.digest]
    inside = [listing for listing in placed if listing.reason != OUTSIDE]
    if fields and (not placed or len(inside) < len(placed) / 10):
        from fieldmap.fields.mismatch import explain_miss

        return FieldmapError(f"Nothing in {imagery.path} lies over a field. {explain_miss(fields, imagery.lonlat)}")
    kinds = [listing.reason_kind for listing in inside or listings]
    commonest, count = Counter(kinds).most_common(1)[0]
    example = (inside or listings)[kinds.index(commonest)]
    others = f" The same goes for {count - 1} more." if count > 1 else ""
    return FieldmapError(f"Nothing in {imagery.path} can be counted. {example.path.name}: {example.reason}{others}")


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)
