"""Train the accurate ear model, distil the default from it, and measure both at sites that they have not seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fieldmap.core.errors import FieldmapError
from fieldmap.models.model import Model, find_model, write_card
from fieldmap.training.ears.card import measured_card, site_card
from fieldmap.training.ears.designs import ACCURATE, DEFAULT, Design
from fieldmap.training.ears.distil import model_labelled
from fieldmap.training.ears.division import FOLDS, Division, divide
from fieldmap.training.ears.ground import ground_photos
from fieldmap.training.ears.scores import counted, score, unbiased_threshold
from fieldmap.training.export import export
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.labels.photos import read_train_and_val, refuse_coarse
from fieldmap.training.labels.seen import record_seen
from fieldmap.training.mosaics import Mosaics
from fieldmap.training.recover import recover
from fieldmap.training.runs import checkpoints, write_tuned
from fieldmap.training.unexported import Unexported

TRIAL_SHARE = 0.25
"""Of the steps, for a model that only measures the error at new sites."""
PICTURES_PER_STEP = 1
"""That the accurate model labels for the default."""
TUNING = replace(DEFAULT, batch=16, steps=500, rate=1e-4, muon=False)
FEWEST_PHOTOS = 6


def train_ears(
    data: Path,
    out: Path,
    *,
    gsd_mm: float = 0.6,
    classes: str = "",
    ground: Sequence[Path] = (),
    steps: int | None = None,
    credit: str = "",
) -> Model:
    """Write a default model to `out`, and its teacher to `out`/accurate. It wants a GPU.

    `steps` are the default's; the others' are in proportion. `ground` are folders of photos without wheat.
    """
    photos = _enough(read_labelled(data, "train", gsd_mm, classes=classes, finest_mm=ACCURATE.gsd_mm), data)
    bare, share = ground_photos(ground), (steps or DEFAULT.steps) / DEFAULT.steps
    with checkpoints(out, [*photos, *bare], None, share) as saved:
        left_out: list[LabelledPhoto] = []
        counts: list[list[int]] = [[], []]
        for fold in range(FOLDS):
            if (parts := divide(photos, fold)).left_out:
                left_out += parts.left_out
                for found, trial in zip(
                    counts, _pair(parts, bare, share * TRIAL_SHARE, saved / str(fold)), strict=True
                ):
                    found += counted(trial, parts.left_out).tolist()
        parts = divide(photos)
        models = zip(
            (out / "accurate", out), (ACCURATE, DEFAULT), _pair(parts, bare, share, saved), counts, strict=True
        )
        for folder, design, trained, found in models:
            errors = {"errors": site_card(left_out, np.array(found))} if left_out else {}
            model = write_model(trained, design, parts, folder, credit, errors)
        return model


def write_model(
    trained: Unexported, design: Design, parts: Division, folder: Path, credit: str, errors: dict[str, Any]
) -> Model:
    """Export the network in 8 bits, and measure what was exported."""
    _export(trained, design, parts.seen, folder)
    training = {"data": credit, "photos": len(parts.seen)} | trained.card["training"]
    model = write_card(folder, trained.card | {"training": training})
    record_seen(folder, parts.seen)
    return write_card(folder, measured_card(model, parts.aside) | errors)


def fine_tune_ears(
    data: Path,
    out: Path,
    base: str | Path | None = None,
    *,
    gsd_mm: float = 0.6,
    classes: str = "",
    steps: int | None = None,
    credit: str = "",
) -> Model:
    """Adapt a default model, by default the shipped one, to a farm's labels. Every fourth photo sets the threshold."""
    start = find_model("ears", base)
    if start.card.get("network") != DEFAULT.description:
        raise FieldmapError(f"{start.folder} is not a kind of model that can be fine-tuned. Give --model default.")
    photos, val = read_train_and_val(data, gsd_mm, classes=classes, finest_mm=ACCURATE.gsd_mm)
    refuse_coarse([*_enough(photos, data), *val], start.card["coarsest_gsd_mm"])
    seen, aside = [photo for number, photo in enumerate(photos) if number % 4], photos[::4]
    network = recover(DEFAULT.build(DEFAULT.gsd_mm), start.folder / "network.onnx")
    design = replace(TUNING, build=lambda gsd_mm: network, steps=steps or TUNING.steps)
    with checkpoints(out, photos, start, design.steps) as saved:
        _export(design.train(seen, aside, saved / "tuned.pt"), design, seen, out)
        threshold = unbiased_threshold(write_card(out, start.card), aside)
        record_seen(out, photos, start)
        tuning = {"data": credit, "photos": len(seen), "steps": design.steps}
        return write_tuned(out, start, {"threshold": threshold}, tuning, val, score)


def _pair(parts: Division, bare: list[LabelledPhoto], share: float, saved: Path) -> tuple[Unexported, Unexported]:
    """A teacher and its student, each trained for that share of its steps."""
    large, small = (replace(design, steps=max(2, round(design.steps * share))) for design in (ACCURATE, DEFAULT))
    teacher = large.train(parts.seen + bare, parts.aside, saved / "accurate.pt")
    guessed = model_labelled(teacher, parts.seen + bare, PICTURES_PER_STEP * small.steps)
    return teacher, small.train(parts.seen + bare, parts.aside, saved / "default.pt", guessed)


def _export(trained: Unexported, design: Design, photos: Sequence[LabelledPhoto], folder: Path) -> None:
    mosaics = Mosaics(photos[:: max(1, len(photos) // 200)], design.gsd_mm)
    examples = mosaics.examples(48, design.crop_px)
    export(trained.module, folder / "network.onnx", examples, any_size=True)


def _enough(photos: list[LabelledPhoto], data: Path) -> list[LabelledPhoto]:
    if len(photos) < FEWEST_PHOTOS:
        raise FieldmapError(f"{data} has too few photos in its train split. Give at least {FEWEST_PHOTOS}.")
    return photos
