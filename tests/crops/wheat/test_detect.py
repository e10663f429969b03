import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.crops.wheat.detect import MOST_OVERLAP, find_ears, read_maps
from fieldmap.crops.wheat.papers.suppression import suppress
from fieldmap.imagery.decode import resample
from fieldmap.models.model import find_model
from fieldmap.simulate.wheat import WheatField


@given(st.integers(0, 2**32 - 1))
def test_suppression_among_neighbours_is_the_usual_greedy_one(seed):
    maps = np.random.default_rng(seed).normal([[[0]], [[0]], [[0]], [[2.4]], [[2.4]]], 0.3, (5, 2, 2)).astype("f")
    centres = (np.indices((2, 2))[::-1] + 0.5 + maps[1:3]) * 4
    every = np.vstack([centres, np.exp(maps[3:]), 1 / (1 + np.exp(-maps[:1]))]).reshape(5, -1).T
    assert sorted(read_maps(maps, 4, 0.01)[:, 4]) == pytest.approx(sorted(suppress(every, MOST_OVERLAP)[:, 4]))


def test_cells_that_agree_on_a_box_give_one_ear_and_none_give_none():
    maps = np.zeros((5, 9, 9), "f")
    maps[0], maps[3:] = -9, np.log(20)
    assert read_maps(maps, 4, 0.3).shape == (0, 5)
    for row, column in ((4, 4), (4, 5), (7, 2)):
        maps[:3, row, column] = 1, 4 - column, 4 - row
    assert read_maps(maps, 4, 0.3)[:, :4] == pytest.approx(np.array([[18, 18, 20, 20]]))


@pytest.mark.parametrize(("name", "side_m"), [("default", 2), ("accurate", 0.7)])
def test_an_older_processor_gives_the_same_count(name, side_m, tmp_path):
    model = find_model("ears", name)
    image = resample(WheatField(4).orthophoto((0, 0, side_m, side_m), 1.2)[0], 1.2 / model.card["working_gsd_mm"])
    cv2.imwrite(str(tmp_path / "wheat.png"), image)
    options = ["--gsd", str(model.card["working_gsd_mm"]), "--model", name, "--csv", "counts.csv"]
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "OPENCV_CPU_DISABLE": "AVX512_SKX"}
    command = [sys.executable, "-m", "fieldmap", "count", "ears", "wheat.png", *options]
    subprocess.run(command, cwd=tmp_path, env=capped, check=True, capture_output=True)
    count = int((tmp_path / "counts.csv").read_text("utf-8").splitlines()[1].split(",")[1])
    assert count > 100 and count == pytest.approx(len(find_ears(image, model).scores), rel=0.005, abs=1)
