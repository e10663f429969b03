"""Finding the fields, flights and layers that a user names."""

from collections.abc import Iterable
from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import name_key, shorten

MOST_LISTED = 20


def match_names(given: Iterable[str], known: Iterable[str], what: str, where: Path | str) -> list[str]:
    """Each given name as it is known, once. It is matched exactly, or else in any case."""
    exact = {name: name for name in known}
    folded, found = {name_key(name): name for name in exact}, []
    for name in given:
        if name not in exact and name_key(name) not in folded:
            listed = ", ".join(f"'{shorten(name)}'" for name in list(exact)[:MOST_LISTED]) or "none"
            raise FieldmapError(f"{where} has no {what} '{shorten(name)}'. Choose from: {listed}.")
        found.append(name if name in exact else folded[name_key(name)])
    return list(dict.fromkeys(found))
