"""Train a model for rice hills or fine-tune one, score it, and write its card."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.rice.classify import CROP_M
from fieldmap.crops.rice.find import FINDERS
from fieldmap.crops.rice.layers import DAMAGED, FLOATING
from fieldmap.models.model import Model, find_model, write_card
from fieldmap.training.hills import classifiers
from fieldmap.training.hills.closeups import GSD_MM, read_closeups
from fieldmap.training.hills.finder import Finder, train_finder
from fieldmap.training.hills.material import Material
from fieldmap.training.hills.scenes import Scene
from fieldmap.training.hills.scores import errors_of, score, score_simulated
from fieldmap.training.labels.classes import HILLS
from fieldmap.training.labels.photos import read_labelled, read_train_and_val, refuse_coarse
from fieldmap.training.labels.seen import record_seen
from fieldmap.training.recover import recover
from fieldmap.training.runs import checkpoints, copy_networks, write_tuned

log = logging.getLogger(__name__)
TUNING_STEPS, TUNING_SHARE = 400, 0.5
FEWEST_FAULTS = 5
"""With fewer real floating or damaged hills, a classifier would learn that whatever looks real is qualified."""
COARSEST_GSD_MM, COARSEST_CLASSIFIED_MM = 6.2, 2.05


@dataclass(frozen=True)
class Method:
    train: Callable[[Path, Material, int, Path], dict[str, Any]]
    steps: int
    """Batches for a network; hills for the others."""
    finder: str


METHODS = {
    "compact": Method(classifiers.train_compact, 5000, "network"),
    "googlenet": Method(classifiers.train_googlenet, 600, "otsu"),
    "svm": Method(classifiers.train_svm, 2000, "otsu"),
    "perceptron": Method(classifiers.train_perceptron, 2000, "otsu"),
}


def train_hills(
    data: Path | None,
    out: Path,
    *,
    gsd_mm: float | None = None,
    classes: str = "",
    closeups: Path | None = None,
    method: str = "compact",
    finder: str | None = None,
    steps: int | None = None,
    scenes: int = 32,
    credit: str = "",
) -> Model:
    """Train on drawn paddies, mixed with the train split of `data` and the close-ups, if they are given.

    `finder` is by default the method's own: the network for `compact`, and Otsu's threshold for the paper's.
    """
    if method not in METHODS:
        raise FieldmapError(f"There is no method '{method}' for hills. Give one of: {', '.join(METHODS)}.")
    finder, steps = finder or METHODS[method].finder, steps or METHODS[method].steps
    if finder not in FINDERS:
        raise FieldmapError(f"There is no finder '{finder}'. Give one of: {', '.join(FINDERS)}.")
    photos = read_labelled(data, "train", gsd_mm, kind=HILLS, classes=classes, finest_mm=GSD_MM) if data else []
    refuse_coarse(photos, COARSEST_GSD_MM)
    material = Material(read_closeups(closeups) if closeups else (), [*map(Scene.of, photos)])
    with checkpoints(out, photos, None, method, steps, len(material.closeups)) as saved:
        if finder == "network":
            train_finder(Finder(), out, material, steps * 8 // 5, saved / "finder.pt", 6e-3)
        classifier = METHODS[method].train(out, material, steps, saved)
        card = {
            "job": "hills",
            "method": method,
            "finder": finder,
            **classifier,
            "uses_context": method == "compact",
            "working_gsd_mm": round(1000 * CROP_M / classifier["crop_px"], 3),
            "coarsest_gsd_mm": COARSEST_GSD_MM,
            "coarsest_classified_mm": COARSEST_CLASSIFIED_MM,
            "training_data": _sources(material, credit),
            "steps": steps,
            "scored_on_real_photos": False,
        }
        record_seen(out, photos)
        scores = score_simulated(write_card(out, card), scenes)
        return write_card(out, card | {"errors": errors_of(scores), "scores_on_simulated_paddies": scores})


def fine_tune_hills(
    data: Path,
    out: Path,
    base: str | Path | None = None,
    *,
    gsd_mm: float | None = None,
    classes: str = "",
    closeups: Path | None = None,
    steps: int | None = None,
    credit: str = "",
) -> Model:
    """Adapt a model's networks, by default the shipped ones, to a farm's own labels."""
    start, steps = find_model("hills", base), steps or TUNING_STEPS
    photos, val = read_train_and_val(data, gsd_mm, kind=HILLS, classes=classes, finest_mm=GSD_MM)
    refuse_coarse([*photos, *val], start.card["coarsest_gsd_mm"])
    material = Material(read_closeups(closeups) if closeups else (), [*map(Scene.of, photos)], TUNING_SHARE)
    has_faults = sum(state in (FLOATING, DAMAGED) for state in material.states) >= FEWEST_FAULTS
    if not has_faults:
        log.info(f"The classifier stays as it is: it needs {FEWEST_FAULTS} floating or damaged hills in sharp photos.")
    parts = [part for part in ("finder", "classifier")[: 1 + has_faults] if start.card[part] == "network"]
    if not parts:
        raise FieldmapError(f"{start.folder} has no network that {data} can fine-tune. Give --model default.")
    with checkpoints(out, photos, start, steps, len(material.closeups)) as saved:
        copy_networks(start, out)
        if "finder" in parts:
            network = recover(Finder(), start.folder / "finder.onnx")
            train_finder(network, out, material, steps, saved / "finder.pt", 5e-4)
        if "classifier" in parts:
            classifiers.tune_network(start, out, material, steps, saved)
        record_seen(out, photos, start)
        tuning = {"data": credit, "photos": len(photos), "steps": steps, "parts": parts}
        return write_tuned(out, start, {}, tuning, val, score)


def _sources(material: Material, credit: str) -> str:
    counts = {"real close-ups": len(material.closeups), "labelled photos": len(material.labelled)}
    sources = ", ".join(["Simulated paddies", *(f"{count} {name}" for name, count in counts.items() if count)])
    return f"{sources}. {credit}".strip()
