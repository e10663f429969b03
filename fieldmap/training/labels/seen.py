"""Keeping the photos that a model learned from out of its scores."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from fieldmap.core.errors import FieldmapError
from fieldmap.models.model import Model
from fieldmap.training.labels.splits import split_named

log = logging.getLogger(__name__)
RECORD = "learned_from.txt"
"""In a model's folder: the digests of its photos. Files can be renamed, or split another way."""


class HasDigest(Protocol):
    @property
    def digest(self) -> str: ...


Photo = TypeVar("Photo", bound=HasDigest)


def record_seen(folder: Path, photos: Iterable[HasDigest], start: Model | None = None) -> None:
    """A fine-tuned model has also seen the photos of its `start`."""
    digests = {photo.digest for photo in photos} | (_seen_by(start) if start else set())
    (folder / RECORD).write_text("\n".join(sorted(digests - {""})), encoding="ascii")


def unseen(photos: Sequence[Photo], model: Model, split: str) -> list[Photo]:
    """The photos to score on. Whoever asks for `train` gets all of them, and is told."""
    new = new_to(model, photos)
    if len(new) == len(photos):
        return new
    learned = f"{model.folder} learned from {len(photos) - len(new)} of these {len(photos)} photos"
    if split_named(split) == "train":
        log.warning(f"{learned}, so its scores flatter it.")
        return list(photos)
    if not new:
        raise FieldmapError(f"{learned}, so they cannot score it. Label others.")
    log.warning(f"{learned}, so those are left out.")
    return new


def new_to(model: Model, photos: Sequence[Photo]) -> list[Photo]:
    seen = _seen_by(model)
    return [photo for photo in photos if photo.digest not in seen]


def _seen_by(model: Model) -> set[str]:
    record = model.folder / RECORD
    return set(record.read_text(encoding="ascii").split()) if record.exists() else set()
