"""Photo positions from files: DJI's MRK, OpenDroneMap's geo.txt, and the user's own table."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.core.text import check_file
from fieldmap.core.values import shorten
from fieldmap.imagery.positions.marks import MOST_MB, match_marks, read_marks
from fieldmap.imagery.positions.position import Position

log = logging.getLogger(__name__)


def read_positions(photos: Sequence[Path], folder: Path, table: Path | None = None) -> dict[Path, Position]:
    """Positions for those photos that a file lists. `table` overrules a geo.txt, which overrules an MRK file."""
    by_folder: dict[Path, list[Path]] = {}
    for photo in photos:
        by_folder.setdefault(photo.parent, []).append(photo)
    positions: dict[Path, Position] = {}
    for parent, beside in by_folder.items():
        if files := sorted(parent.glob("[!.]*.[Mm][Rr][Kk]")):
            positions |= match_marks(beside, files)
    given = _from_table(photos, by_folder, table) if table else {}
    # An OpenDroneMap project keeps geo.txt beside its folder of images.
    homes = {home for parent in by_folder for home in (parent, *parent.parents) if home.is_relative_to(folder)}
    projects = {folder.resolve().parent} if folder.resolve().name == "images" else set()
    for home in [*projects, *sorted(homes)]:
        if (home / "geo.txt").is_file():
            below = [photo for photo in photos if home in projects or photo.is_relative_to(home)]
            if any(photo not in given for photo in below):
                positions |= _match_listed(below, home / "geo.txt")
    return positions | given


def _from_table(photos: Sequence[Path], by_folder: dict[Path, list[Path]], table: Path) -> dict[Path, Position]:
    check_file(table, MOST_MB)
    if table.suffix.lower() != ".mrk":
        positions = _match_listed(photos, table)
    elif not read_marks(table):
        raise FieldmapError(f"{table} holds no positions. Give the Timestamp.MRK file as the drone wrote it.")
    else:
        own = [beside for parent, beside in by_folder.items() if parent.samefile(table.parent)]
        positions = match_marks(own[0] if own else photos, [table])
        if len({photo.name for photo in positions}) < len(positions):
            raise FieldmapError(f"{table} fits photos in several folders. Put it in the folder of its own photos.")
    if not positions:
        raise FieldmapError(f"{table} lists none of the photos. Check that it is of this flight, with the same names.")
    if len(positions) < len(photos):
        log.warning(
            "%s lists %d of the %d photos. The rest keep their own positions.", table, len(positions), len(photos)
        )
    return positions


def _match_listed(photos: Sequence[Path], file: Path) -> dict[Path, Position]:
    """Each row goes to the photo whose path ends most like the row's. Case and extension do not count."""
    from fieldmap.imagery.positions.tables import read_listed

    by_ending: dict[tuple[str, ...], list[Path]] = {}
    for photo in photos:
        parts = _parts(str(photo.absolute()))
        for start in range(len(parts)):
            by_ending.setdefault(parts[start:], []).append(photo)
    home = file.parent.absolute()
    offers: dict[Path, dict[int, set[Position]]] = {}
    listed = [(name, _parts(name)[-20:], position) for name, position in read_listed(file)]
    # If the rows name any of the photos' folders, a row that names another folder is of another sortie.
    folders = {parts[-2] for _, parts, _ in listed if len(parts) > 1}
    by_folder = not folders.isdisjoint(ending[0] for ending in by_ending if len(ending) == 2)
    for name, parts, position in listed:
        ending = next((parts[start:] for start in range(len(parts)) if parts[start:] in by_ending), ())
        found = [] if by_folder and len(ending) == 1 < len(parts) else by_ending.get(ending, [])
        if len({photo.parent for photo in found}) > 1:
            found = [photo for photo in found if photo.parent.absolute() == home]
            if not found:
                raise _ambiguous(file, name, "fits photos in several folders")
        for photo in found:
            offers.setdefault(photo, {}).setdefault(len(ending), set()).add(position)
    positions = {}
    for photo, by_length in offers.items():
        positions[photo], *others = by_length[max(by_length)]
        if others:
            raise _ambiguous(file, photo.name, "has two different positions")
    return positions


def _parts(name: str) -> tuple[str, ...]:
    stem = re.sub(r"\.(jpe?g|tiff?|png|dng)$", "", name.casefold())
    return tuple(part for part in re.split(r"[/\\]", stem) if part not in ("", "."))


def _ambiguous(file: Path, name: str, fault: str) -> FieldmapError:
    return FieldmapError(
        f"{file}: '{shorten(name)}' {fault}. Give each photo one row, with its folder, as in 100MEDIA/DJI_0001.JPG."
    )
