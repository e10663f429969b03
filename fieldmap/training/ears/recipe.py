"""Train the accurate ear model, distil the default from it, and measure both at sites that they have not seen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError
from fieldmap.models.model import Model, find_model, write_card
from fieldmap.training.ears.accurate import AccurateNet
from fieldmap.training.ears.card import measured_card, site_card
from fieldmap.training.ears.designs import ACCURATE, DEFAULT, Design
from fieldmap.training.ears.distil import model_labelled
from fieldmap.training.ears.division import Division, divide
from fieldmap.training.ears.ground import ground_photos
from fieldmap.training.ears.scores import score, unbiased_threshold
from fieldmap.training.export import export
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.labels.photos import read_train_and_val, refuse_coarse
from fieldmap.training.labels.seen import record_seen
from fieldmap.training.mosaics import Mosaics
from fieldmap.training.recover import recover
from fieldmap.training.runs import checkpoints, write_tuned
from fieldmap.training.unexported import Unexported

TRIAL = "before_last_stage"
PICTURES = 3200
"""That the accurate model labels for the default."""
TUNING = replace(DEFAULT, steps=500, rate=1e-4, muon=False)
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
    """Write a default model to `out`, and its teacher to `out`/accurate.

    Each first learns without some whole sites, whose counts give its error at a new farm, and then from all of them.
    `steps` are the default's; the teacher's are in proportion. `ground` are folders of photos without wheat.
    """
    photos = _enough(read_labelled(data, "train", gsd_mm, classes=classes, finest_mm=ACCURATE.gsd_mm), data)
    bare, share = ground_photos(ground), (steps or DEFAULT.steps) / DEFAULT.steps
    without, whole = divide(photos, leave_out=True), divide(photos)
    with checkpoints(out, [*photos, *bare], None, share) as saved:

        def learn(
            design: Design, folder: Path, guessed: Sequence[tuple[LabelledPhoto, Array]]
        ) -> tuple[Unexported, Model]:
            stage = design.first_stage(share)
            first = stage.train(without.seen + bare, without.aside, saved / f"{design.name}-first.pt")
            errors = site_card(first, without) if without.left_out else None
            if design is DEFAULT:
                write_trial(first, design, without, folder / TRIAL)
            stage = design.last_stage(share, first)
            last = stage.train(whole.seen + bare, whole.aside, saved / f"{design.name}.pt", guessed)
            last.card["training"]["steps"] += first.card["training"]["steps"]
            return last, write_model(last, design, whole, folder, credit, errors)

        teacher, _ = learn(ACCURATE, out / "accurate", ())
        return learn(DEFAULT, out, model_labelled(teacher, whole.seen + bare, math.ceil(share * PICTURES)))[1]


def write_trial(trained: Unexported, design: Design, parts: Division, folder: Path) -> None:
    """A model that has not seen the sites that were left out, for trials of how it does at a new farm."""
    _export(trained, design, parts.seen, folder)
    write_card(folder, trained.card | {"job": "ears"})


def write_model(
    trained: Unexported, design: Design, parts: Division, folder: Path, credit: str, errors: dict[str, Any] | None
) -> Model:
    """Export the network in 8 bits, and measure what was exported."""
    _export(trained, design, parts.seen, folder)
    training = {"data": credit, "photos": len(parts.seen)} | trained.card["training"]
    model = write_card(folder, trained.card | {"training": training})
    record_seen(folder, parts.seen)
    return write_card(folder, measured_card(model, parts.aside) | ({"errors": errors} if errors else {}))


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


def _export(trained: Unexported, design: Design, photos: Sequence[LabelledPhoto], folder: Path) -> None:
    mosaics = Mosaics(photos[:: max(1, len(photos) // 200)], design.gsd_mm)
    examples = mosaics.examples(48, design.crop_px)
    export(
        trained.module,
        folder / "network.onnx",
        examples,
        any_size=True,
        transformer=isinstance(trained.module, AccurateNet),
    )


def _enough(photos: list[LabelledPhoto], data: Path) -> list[LabelledPhoto]:
    if len(photos) < FEWEST_PHOTOS:
        raise FieldmapError(f"{data} has too few photos in its train split. Give at least {FEWEST_PHOTOS}.")
    return photos
