"""What fine-tuning gains on a simulated farm whose camera is blurred, washed out and off in hue.

python benchmarks/fine_tuning.py hills|plants
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from against_decoding import clocks

from fieldmap.core.files import write_csv
from fieldmap.crops.rice.layers import STATES
from fieldmap.simulate.maize import conditions as maize
from fieldmap.simulate.maize.top import scene
from fieldmap.simulate.rice import conditions as rice
from fieldmap.training.hills.recipe import fine_tune_hills
from fieldmap.training.hills.scenes import draw_machine, draw_scene
from fieldmap.training.plants.recipe import fine_tune_plants

TRAIN, VAL = 24, 24


def paddy(rng):
    machine = draw_machine(rng, 0.08, 0.08)
    drawn = draw_scene(1.8, 1.6, machine, rng, conditions=rice.draw_conditions(rng, held_out=True)).inside()
    return drawn.image, drawn.xy, np.array(STATES)[drawn.state]


def weedy_field(rng):
    drawn = scene(maize.draw_conditions(rng, (3, 7), "many weeds"), 2.5, 2.5, rng)
    return drawn.image, drawn.plants, drawn.leaves.clip(1)


def through_poor_camera(image):
    grey, turn = np.full((3, 3), 1 / 3), cv2.Rodrigues(np.full(3, np.radians(40) / np.sqrt(3)))[0]
    return cv2.GaussianBlur(cv2.transform(image, grey + 0.55 * (turn - grey)), (0, 0), 1.6)


if __name__ == "__main__":
    jobs = {"hills": (paddy, 1.6, fine_tune_hills), "plants": (weedy_field, 2.5, fine_tune_plants)}
    (draw, gsd_mm, fine_tune), rng, rows = jobs[sys.argv[1]], np.random.default_rng(1), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(TRAIN + VAL):
            image, places, labels = draw(rng)
            (folder / f"{number}.jpg").write_bytes(cv2.imencode(".jpg", through_poor_camera(image))[1].tobytes())
            split = "train" if number < TRAIN else "val"
            rows += [(f"{number}.jpg", split, *xy, label) for xy, label in zip(places.tolist(), labels, strict=True)]
        write_csv(folder / "points.csv", ["image", "split", "x", "y", "label"], rows)
        started = clocks()
        tuned = fine_tune(folder, folder / "tuned", gsd_mm=gsd_mm)
        print("{:.0f} s, and {:.0f} s of CPU time".format(*clocks() - started))
        print(*tuned.card["scores_on_val"].items(), sep="\n")
