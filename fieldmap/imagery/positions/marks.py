"""DJI's Timestamp.MRK files: a row for each exposure of one sortie."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import read_text
from fieldmap.imagery.positions.position import Position

MOST_MB = 30
RTK_FIXED = 50
WEEK_S = 7 * 86400
LONGEST_CLIMB_S = 15 * 60
"""From the minute in an MRK file's name to its first photo."""
_VALUE = r"(-?\d{1,9}(?:\.\d+)?)"
_ROW = re.compile(
    rf"(\d{{1,9}}) {_VALUE} \[(-?\d{{1,9}})\] .*? {_VALUE},Lat {_VALUE},Lon {_VALUE},Ellh "
    rf"{_VALUE}, ?{_VALUE}, ?{_VALUE} (\d+),Q"
)
_PHOTO = re.compile(r"(?P<sortie>.*?)_(?P<number>\d{4})(?:_(?!\d{4}(?:_|$)).*)?")
_STAMP = re.compile(r"DJI_(\d{12})(\d\d)?(?!\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    position: Position
    elapsed_s: float
    """Since the sortie's first photo."""


def read_marks(path: Path) -> dict[int, Mark]:
    """By photo number. Rows without a position, or cut short by a power loss, are passed over."""
    marks: dict[int, Mark] = {}
    first_s = None
    for line in read_text(path, MOST_MB).splitlines() if path.stat().st_size else ():
        if match := _ROW.match(" ".join(line[:400].split())):
            number, second, week, lat, lon, height, north_sd, east_sd, _, flag = map(float, match.groups())
            if (lat or lon) and abs(lat) <= 90 and abs(lon) <= 180:
                first_s = week * WEEK_S + second if first_s is None else first_s
                sd_m = max(north_sd, east_sd) or None
                position = Position(lon, lat, height, sd_m, flag == RTK_FIXED)
                marks[int(number)] = Mark(position, week * WEEK_S + second - first_s)
    return marks


def match_marks(photos: Sequence[Path], files: Sequence[Path]) -> dict[Path, Position]:
    """Positions for the photos of one folder. A photo that could be of two sorties gets none."""
    named = {photo: match for photo in photos if (match := _PHOTO.fullmatch(photo.stem))}
    claims: dict[Path, list[tuple[float, Position]]] = {}
    for file in files:
        try:
            marks = read_marks(file)
        except FieldmapError:
            continue  # The photos' own tags hold the same positions.
        rivals: dict[int, list[tuple[float, str, Path]]] = {}
        for photo, name in named.items():
            number = int(name["number"])
            if number in marks and (misfit := _misfit(name["sortie"], file, marks[number])) is not None:
                rivals.setdefault(number, []).append((misfit, name["sortie"], photo))
        for number, found in rivals.items():
            best = [entry for entry in found if entry[0] == min(found)[0]]
            if len({sortie for _, sortie, _ in best}) == 1:
                for misfit, _, photo in best:
                    claims.setdefault(photo, []).append((misfit, marks[number].position))
    positions = {}
    for photo, offers in claims.items():
        offers.sort(key=lambda offer: offer[0])
        if len(offers) == 1 or offers[0][0] < offers[1][0]:
            positions[photo] = offers[0][1]
    return positions


def _misfit(sortie: str, file: Path, mark: Mark) -> float | None:
    """How badly a photo's name fits an MRK file's, in seconds. None if it is of another sortie.

    A Phantom 4 RTK starts both names with the sortie (100_0005). Later drones put the local time in both.
    """
    taken, started = _stamp(sortie), _stamp(file.name)
    if taken and started:
        climb_s = (taken - started).total_seconds() - mark.elapsed_s
        return abs(climb_s) if -60 <= climb_s <= LONGEST_CLIMB_S else None
    if file.name.casefold().startswith(f"{sortie.casefold()}_") and sortie.upper() != "DJI":
        return 0
    numbered = all(re.match(r"\d{3}_\d{4}", name) for name in (sortie, file.name))
    return None if numbered else LONGEST_CLIMB_S


def _stamp(name: str) -> datetime.datetime | None:
    match = _STAMP.match(name)
    try:
        return datetime.datetime.strptime(match[1] + (match[2] or "00"), "%Y%m%d%H%M%S") if match else None
    except ValueError:
        return None
