"""What every training run does around its steps: resuming, starting from another model, and saying what changed."""

import contextlib
import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from fieldmap.core.errors import FieldmapError
from fieldmap.models.model import Model, write_card
from fieldmap.training.labels.seen import Photo, new_to
from fieldmap.training.loop import has_bfloat16


class HasFingerprint(Protocol):
    @property
    def fingerprint(self) -> bytes: ...


@contextlib.contextmanager
def checkpoints(out: Path, photos: Iterable[HasFingerprint], start: Model | None, *settings: object) -> Iterator[Path]:
    """A folder in `out` that only the same run finds again, so that new labels never resume an old one.

    It is removed when the run succeeds.
    """
    if start and out.resolve() == start.folder.resolve():
        raise FieldmapError(f"{out} is the model to start from. Give --out another folder.")
    run = start and start.digest, settings, has_bfloat16()
    parts = [repr(run).encode(), *(photo.fingerprint for photo in photos)]
    folder = out / f"checkpoints-{hashlib.sha256(b''.join(parts)).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    shutil.rmtree(folder)


def copy_networks(start: Model, out: Path) -> None:
    """So that the parts which fine-tuning leaves alone are there too."""
    for path in start.folder.iterdir():
        if path.suffix in (".onnx", ".npz"):
            shutil.copyfile(path, out / path.name)


def write_tuned(
    out: Path,
    start: Model,
    changes: dict[str, Any],
    tuning: dict[str, Any],
    val: Sequence[Photo],
    score: Callable[[Model, Sequence[Photo]], dict[str, Any]],
) -> Model:
    """The card of `start`, with scores on `val` before and after in place of scores that no longer hold."""
    kept = {name: value for name, value in start.card.items() if not name.startswith(("scores", "unseen"))}
    tuning = {"from": f"{start.folder.name} {start.digest}"} | tuning
    tuned = write_card(out, kept | changes | {"fine_tuning": tuning})
    if not (new := new_to(start, val)):
        return tuned
    return write_card(out, tuned.card | {"scores_on_val": {"before": score(start, new), "after": score(tuned, new)}})
