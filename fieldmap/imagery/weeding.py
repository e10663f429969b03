"""Setting aside the photos on a card that do not belong to the survey."""

import datetime
import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import shapely

from fieldmap.imagery.photo import Photo

SURVEY_GAP_DAYS = 2
"""A longer pause between photos starts another survey."""
NEAR_DEG = 0.0003


class Shot(Protocol):
    @property
    def path(self) -> Path: ...
    @property
    def taken(self) -> datetime.datetime | None: ...
    @property
    def lon(self) -> float: ...
    @property
    def lat(self) -> float: ...


def copies(photos: Sequence[Photo]) -> dict[Path, str]:
    """Of identical files, and of one shot saved at several sizes, all but the largest and most plainly named."""
    originals: dict[object, Photo] = {}
    reasons = {}
    for photo in sorted(photos, key=lambda photo: (-photo.lens.width, len(str(photo.path)), photo.path)):
        lens = photo.lens
        shot = (photo.taken, photo.lon, photo.lat, photo.camera, round(lens.focal_px / max(lens.width, lens.height), 1))
        original = originals.get(photo.digest)
        # At equal sizes, one shot's tags may be on a good file and a damaged one, so both go on.
        if original is None and photo.taken and shot in originals and originals[shot].lens.width > lens.width:
            original = originals[shot]
        if original:
            reasons[photo.path] = f"It is a duplicate of {original.path.name}."
        else:
            originals[photo.digest] = originals[shot] = photo
    return reasons


def other_surveys(
    photos: Sequence[Shot], date: datetime.date | None, fields: Sequence[shapely.Geometry]
) -> dict[Path, str]:
    """A card may still hold earlier surveys. The one kept is that of `date`, or else the latest over the fields."""
    dated = [(photo.taken.date(), photo) for photo in photos if photo.taken]
    days = sorted({day for day, _ in dated})
    first_day = dict(zip(days, days, strict=True))
    for before, day in itertools.pairwise(days):
        if (day - before).days <= SURVEY_GAP_DAYS:
            first_day[day] = first_day[before]
    if len(set(first_day.values())) < 2:
        return {}

    if date:
        kept = first_day[min(days, key=lambda day: abs(day - date))]
    else:
        points = shapely.points([(photo.lon, photo.lat) for _, photo in dated])
        over = set(shapely.STRtree(fields).query(points, "dwithin", NEAR_DEG)[0]) or range(len(dated))
        sizes = Counter(first_day[dated[index][0]] for index in over)
        # A few test shots are not a survey.
        kept = max(survey for survey, size in sizes.items() if size >= min(5, max(sizes.values())))
    return {
        photo.path: f"It is from another survey, on {day}. Run that with --date {day}."
        for day, photo in dated
        if first_day[day] != kept
    }
