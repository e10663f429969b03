"""Telling a card that was pulled out from a file that is damaged."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fieldmap.core.errors import FieldmapError, UnusableImage


@contextmanager
def reading_card(photo: Path) -> Iterator[None]:
    """Stops the work if the photo has gone. To skip it would pass part of a flight off as the whole."""
    try:
        try:
            yield
        except UnusableImage:
            photo.lstat()
            raise
    except OSError as error:
        raise FieldmapError(
            f"{photo} can no longer be read ({error.strerror}). Plug the card back in and run again; "
            "finished photos are kept."
        ) from error
