"""A user's checks of the model: drawing patches, taking answers, and telling how far they have got."""

import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely

from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.layers import Rows
from fieldmap.crops import get_crop
from fieldmap.crops.review import FEWEST_CHECKS, VERIFYING_CHECKS, Review
from fieldmap.imagery.frame import move_shape
from fieldmap.imagery.sources import check_unchanged
from fieldmap.stats.intervals import Z95, student_factor
from fieldmap.store.entries import checks_of, now
from fieldmap.store.fields import StoredField, stored_field
from fieldmap.store.flights import stored_flight
from fieldmap.store.opening import reading, writing
from fieldmap.store.store import Store
from fieldmap.store.tables import ANSWERS, CHECKS, FLIGHT_FIELDS, OBSERVATIONS
from fieldmap.survey import sampling
from fieldmap.survey.derive import derive_season
from fieldmap.survey.load import flight_checks, load_survey, source_of

Mark = Sequence[float]
"""x and y in the picture's pixels, then the index of its class or its count."""
MOST_MARKS = 2000
QUICK_IMAGES, QUICK_CELLS = 100, 20_000
"""A field with more takes too long to derive between one patch and the next."""


@dataclass(frozen=True)
class Patch:
    id: int
    picture: bytes
    """A JPEG."""
    outline: shapely.Geometry
    """Only marks inside it count."""
    marks: list[Mark]
    """The user's latest answer, or else the model's."""
    answered: bool


@dataclass(frozen=True)
class Sample:
    """A flight's checks over one field, by their ids in the order drawn."""

    review: Review
    answered: list[int]
    waiting: list[int]
    withdrawn: list[int]
    judged: int
    """How many of the answered have marks, not "I cannot tell"."""


def read_sample(path: Path, flight: str, field_id: int) -> Sample:
    with reading(path) as store:
        entry, _, review = _find(store, flight, field_id)
        checks = flight_checks(store, entry)
    return Sample(
        review,
        [check["fid"] for check in checks if check["answered"] and not check["withdrawn"]],
        [check["fid"] for check in checks if not check["answered"] and not check["withdrawn"]],
        [check["fid"] for check in checks if check["withdrawn"]],
        sum(check["answer"] is not None and not check["withdrawn"] for check in checks),
    )


def draw_patches(path: Path, flight: str, field_id: int, count: int = 10, seed: int | None = None) -> None:
    """Add patches to the sample. Their pictures are stored, so the photos are needed now but not to answer."""
    with reading(path) as store:
        entry, stored, review = _find(store, flight, field_id)
        survey, flown = load_survey(store, entry, stored), stored_flight(store, flight).frame
        if not any(sighting.share.area > np.prod(review.size_m) / 4 for sighting in survey.sightings):
            raise FieldmapError(f"Too little of '{stored.field.name}' was counted to check. Choose another field.")
        rows = []
        for drawn in itertools.islice(sampling.draw(survey, review, np.random.default_rng(seed)), count):
            source = source_of(store, drawn.sighting.id)
            to_flight = stored.frame.affine_to(flown, shapely.get_coordinates(drawn.area.centroid))
            try:
                check_unchanged(source)
                picture, to_picture = sampling.cut_picture(drawn, source, to_flight)
            except (OSError, UnusableImage) as error:
                raise FieldmapError(
                    f"{source.path} is gone or has changed. "
                    "Put the photos back, or run the flight from their new place."
                ) from error
            rows.append(
                {
                    "geometry": stored.frame.unproject(drawn.area),
                    "digest": source.digest,
                    "chance": drawn.chance,
                    "in_source": shapely.transform(move_shape(drawn.area, to_flight), source.to_pixels).wkb,
                    "picture": cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes(),
                    "gsd_mm": 1000 / abs(to_picture.determinant) ** 0.5,
                    "outline": move_shape(drawn.area, to_picture).wkb,
                    "marks": json.dumps(sampling.marks_in(drawn, review, to_picture).tolist()),
                }
            )
    with writing(path) as store:
        store.ensure(CHECKS, ANSWERS)
        for row in rows:
            store.add(CHECKS.name, field_id=field_id, crop=entry["crop"], withdrawn=False, **row)


def read_patch(path: Path, check_id: int) -> Patch:
    with reading(path) as store:
        check = _check(store, check_id)
        (picture,) = store.rows(CHECKS.name, ["picture"], fid=check_id)["picture"]
    marks = json.loads(check["marks"]) if check["answer"] is None else check["answer"]
    return Patch(check_id, picture, shapely.from_wkb(check["outline"]), marks, check["answered"])


def answer(path: Path, check_id: int, marks: Sequence[Mark] | None) -> None:
    """Record what the user sees in a patch, or None if they cannot tell, and correct the field's results.

    Earlier answers to it are kept, and the latest counts. A large field is corrected only when no patch is left
    waiting, and when the answers reach `FEWEST_CHECKS` and `VERIFYING_CHECKS`.
    """
    with writing(path) as store:
        check = _check(store, check_id)
        text = None if marks is None else json.dumps(_valid(marks, get_crop(check["crop"]).review))
        store.add(ANSWERS.name, check_id=check_id, marks=text, entered_at=now())
    # Separately, so that nothing that goes wrong here can lose the answer.
    with writing(path) as store:
        _follow(store, check)


def withdraw(path: Path, flight: str, field_id: int, withdrawn: bool = True) -> None:
    """Set a flight's checks aside, which restores the model's own figures; or take them up again."""
    with writing(path) as store:
        entry, _, _ = _find(store, flight, field_id)
        for check in flight_checks(store, entry):
            store.update(CHECKS.name, {"withdrawn": withdrawn}, fid=check["fid"])
        derive_season(store, field_id, entry["crop"], entry["season"])


def checks_needed(summary: Rows, figure: str, half_width: float) -> int | None:
    """How many more checks would bring the figure's 95% interval to that half width, in the figure's own unit.

    `summary` is the field's row of `field_summary`. None if checks cannot, since the other errors are larger.
    """
    budget = json.loads(summary["budget"] or "{}").get(figure, {})
    others = sum(sd**2 for cause, sd in budget.items() if cause not in ("model", "review", "sampling"))
    room = (half_width / Z95) ** 2 - others
    if room <= 0:
        return None
    if "review" not in budget:
        return FEWEST_CHECKS
    done = summary["checks"]
    per_check = done * (budget["review"] / student_factor(done - 1)) ** 2
    rough = max(done, math.ceil(per_check / room))
    return next(n for n in itertools.count(rough) if per_check * student_factor(n - 1) ** 2 / n <= room) - done


def _find(store: Store, flight: str, field_id: int) -> tuple[Rows, StoredField, Review]:
    entries = store.records(FLIGHT_FIELDS.name, flight=flight, field_id=field_id)
    review = get_crop(entries[0]["crop"]).review if entries else None
    if review is None:
        raise FieldmapError(f"The flight '{flight}' has nothing to check in that field. Choose another.")
    return entries[0], stored_field(store, field_id), review


def _follow(store: Store, check: Rows) -> None:
    """Derive the seasons that rest on a check, once its flight has enough answers to correct anything."""
    for entry in store.records(FLIGHT_FIELDS.name, field_id=check["field_id"], crop=check["crop"]):
        checks = [one for one in flight_checks(store, entry) if not one["withdrawn"]]
        answered = [one["fid"] for one in checks if one["answered"]]
        if check["fid"] in answered and len(answered) >= FEWEST_CHECKS:
            in_force = sum(one["answer"] is not None for one in checks)
            if len(answered) == len(checks) or in_force in (FEWEST_CHECKS, VERIFYING_CHECKS) or _is_quick(store, entry):
                derive_season(store, entry["field_id"], entry["crop"], entry["season"])


def _is_quick(store: Store, entry: Rows) -> bool:
    images = store.rows(OBSERVATIONS.name, ["fid"], entry["geometry"].bounds, flight=entry["flight"])["fid"]
    cells = stored_field(store, entry["field_id"]).field.area_m2 / entry["cell_m"] ** 2
    return len(images) <= QUICK_IMAGES and cells <= QUICK_CELLS


def _check(store: Store, check_id: int) -> Rows:
    if not (found := checks_of(store, fid=check_id)):
        raise FieldmapError(f"{store.path} has no check numbered {check_id}. Draw patches first.")
    return found[0]


def _valid(marks: Sequence[Mark], review: Review | None) -> list[list[float]]:
    most = len(review.classes) - 1 if review and review.classes else 99
    sound = all(len(mark) == 3 and all(map(math.isfinite, mark)) and mark[2] in range(most + 1) for mark in marks)
    if not sound or len(marks) > MOST_MARKS:
        raise FieldmapError(f"Those marks cannot be read. Give x, y and a whole number up to {most} for each.")
    return [[float(x), float(y), int(value)] for x, y, value in marks]
