"""Accuracy and speed of ear detectors on the same photos, as a Markdown table.

python benchmarks/ear_methods.py DATA [MODEL ...] [--untrained]
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fieldmap.core.parallel import in_order, threads
from fieldmap.crops.wheat.detect import find_ears
from fieldmap.models.model import CARD, SHIPPED, Model, find_model
from fieldmap.training.ears.scores import score
from fieldmap.training.labels import LabelledPhoto, read_labelled

TIMED_FOR_S = 2


def ms_per_m2(model: Model, photos: Sequence[LabelledPhoto]) -> float:
    """Wall time on all cores. Each photo is repeated 4 x 4, so that tiles' margins weigh as they do in a survey."""
    gsd_mm = model.card["working_gsd_mm"]
    images = [np.tile(photo.resampled(gsd_mm).image, (4, 4, 1)) for photo in photos[: threads()]]
    area_m2 = sum(image[..., 0].size for image in images) * (gsd_mm / 1000) ** 2

    def timed_s() -> float:
        started = time.perf_counter()
        in_order(lambda image: find_ears(image, model), images)
        return time.perf_counter() - started

    times_s = [timed_s(), timed_s()]  # the first compiles the network
    while sum(times_s) < TIMED_FOR_S:
        times_s.append(timed_s())
    return 1000 * float(np.median(times_s[1:])) / area_m2


def untrained(photos: Sequence[LabelledPhoto], folder: Path) -> Iterator[Model]:
    """The YOLOX variants that are not shipped. Their random weights find no ears, but take as long to run."""
    from fieldmap.training.ears.papers.recipe import Variant, export_model

    small = [Variant("yolox-small", *switches) for switches in itertools.product((False, True), repeat=2)]
    for variant in (*small[:-1], Variant("yolox-m", carafe=True, iaff=True)):
        model = export_model(variant, variant.network().eval(), photos, folder / variant.name)
        model.card["threshold"] = 0.5
        yield model


def row(model: Model, name: str, scores: str, photos: Sequence[LabelledPhoto]) -> str:
    size_mb = sum(path.stat().st_size for path in model.folder.glob("*.onnx")) / 1e6
    return f"| {name} | {scores} | {ms_per_m2(model, photos):,.1f} | {size_mb:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="Labelled photos. Their val split is used.")
    parser.add_argument("models", nargs="*", help="Model folders, to list after the shipped models.")
    parser.add_argument("--gsd", type=float, default=0.6, help="The photos' mm/px.")
    parser.add_argument("--untrained", action="store_true", help="Also time the YOLOX variants that are not shipped.")
    given = parser.parse_args()

    photos = read_labelled(given.data, "val", given.gsd)
    rows = []
    for name in [*sorted(card.parent.name for card in (SHIPPED / "ears").glob(f"*/{CARD}")), *given.models]:
        model = find_model("ears", name)
        scores = "{ap50:.3f} | {count_bias_pct:+.1f}% | {count_rmse_per_m2_pct:.1f}%".format(**score(model, photos))
        rows.append(row(model, name, scores, photos))
    if given.untrained:
        with tempfile.TemporaryDirectory() as folder:
            for model in untrained(photos, Path(folder)):
                rows.append(row(model, f"{model.folder.name}, untrained", "- | - | -", photos))
    print(f"{len(photos)} photos, {threads()} cores\n")
    print("| Model | AP50 | Count bias | Count RMSE per m² | ms per m² | MB |", "|---" * 6 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
