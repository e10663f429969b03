"""How far 30 checked patches bring the ear count at a real site that the model has not seen.

python benchmarks/review.py WHEAT_DATA MODEL

MODEL is the `before_last_stage` folder that `fieldmap train ears` writes. A patch is as many photos as come nearest
to the review page's patch in that crop, and their labels stand for the user's answer. Photos are drawn with
replacement, as from a field far larger than the site.
"""

import sys
from pathlib import Path

import numpy as np

from fieldmap.crops.wheat.crop import REVIEW
from fieldmap.models.model import find_model
from fieldmap.stats.correction import Checked, correct
from fieldmap.stats.intervals import Z95
from fieldmap.training.ears.division import divide
from fieldmap.training.ears.scores import counted
from fieldmap.training.labels import read_labelled

CHECKS, DRAWS = 30, 5000

if __name__ == "__main__":
    left_out = divide(read_labelled(Path(sys.argv[1]), "train", 0.6), leave_out=True).left_out
    model, rng = find_model("ears", sys.argv[2]), np.random.default_rng(0)
    for site in sorted({photo.site for photo in left_out}):
        photos = [photo for photo in left_out if photo.site == site]
        if len(photos) < CHECKS:
            continue
        found = counted(model, photos)
        truth, ones = np.array([len(photo.boxes) for photo in photos]), np.ones(CHECKS)
        errors, held = [], []
        each = max(1, round(REVIEW.least_marks / found.mean()))
        for drawn in rng.integers(len(photos), size=(DRAWS, each, CHECKS)):
            ears = Checked(found.sum(), found[drawn].sum(axis=0), truth[drawn].sum(axis=0))
            correction = correct(
                ears, Checked(len(photos), each * ones, each * ones), ones * len(photos) / CHECKS / each
            )
            errors.append(correction(correction.raw) / truth.mean() - 1)
            held.append(abs(errors[-1]) * truth.mean() <= Z95 * correction.sd)
        print(
            f"{site}, {len(photos)} photos of {truth.mean():.0f} ears: {found.sum() / truth.sum() - 1:+.1%} unchecked; "
            f"RMSE {np.sqrt(np.mean(np.square(errors))):.1%} after {CHECKS} checks of {each}; "
            f"intervals hold {np.mean(held):.1%}"
        )
