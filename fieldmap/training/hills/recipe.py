"""Train a model for rice hills, score it, and write its card."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.rice.classify import CROP_M
from fieldmap.crops.rice.find import FINDERS
from fieldmap.models.model import Model, write_card
from fieldmap.training.hills import classifiers
from fieldmap.training.hills.closeups import read_closeups
from fieldmap.training.hills.finder import train_finder
from fieldmap.training.hills.material import Material, read_labels
from fieldmap.training.hills.scores import errors_of, score_simulated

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
    out: str | Path,
    closeups: str | Path | None = None,
    *,
    labels: str | Path | None = None,
    method: str = "compact",
    finder: str | None = None,
    steps: int | None = None,
    scenes: int = 32,
    credit: str = "",
) -> Model:
    """Train on drawn paddies, mixed with the close-ups if given. A run that was stopped resumes from `out`.

    `labels` is a folder from `fieldmap labels`, whose hills the classifier learns too.
    `finder` is by default the method's own: the network for `compact`, and Otsu's threshold for the paper's.
    """
    if method not in METHODS:
        raise FieldmapError(f"There is no method '{method}' for hills. Give one of: {', '.join(METHODS)}.")
    finder, steps = finder or METHODS[method].finder, steps or METHODS[method].steps
    if finder not in FINDERS:
        raise FieldmapError(f"There is no finder '{finder}'. Give one of: {', '.join(FINDERS)}.")
    folder, real = Path(out), read_closeups(Path(closeups)) if closeups else []
    material = Material(real, read_labels(Path(labels)) if labels else ())
    checkpoints = folder / "checkpoints" / f"{method}-{steps}"
    checkpoints.mkdir(parents=True, exist_ok=True)
    if finder == "network":
        train_finder(folder, real, steps * 8 // 5, checkpoints / "finder.pt")
    classifier = METHODS[method].train(folder, material, steps, checkpoints)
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
    scores = score_simulated(write_card(folder, card), scenes)
    model = write_card(folder, card | {"errors": errors_of(scores), "scores_on_simulated_paddies": scores})
    shutil.rmtree(checkpoints)
    return model


def _sources(material: Material, credit: str) -> str:
    hills = sum(len(scene.state) for scene in material.labelled)
    counts = {"real close-ups": len(material.closeups), "hills from checks": hills}
    sources = ", ".join(["Simulated paddies", *(f"{count} {name}" for name, count in counts.items() if count)])
    return f"{sources}. {credit}".strip()
