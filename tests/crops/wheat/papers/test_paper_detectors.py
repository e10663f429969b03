from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from numpy.lib.stride_tricks import sliding_window_view

from fieldmap.crops.wheat.papers import wheatnet
from fieldmap.crops.wheat.papers.suppression import suppress

# The middle two lie on the seams of tiles.
BLOCKS = np.array([[32, 40, 24, 24], [224, 60, 44, 22], [100, 224, 24, 48], [380, 370, 30, 30]])


def filled_windows(images):
    """In Wheat-Net's place: how well white fills a window up to a thin dark rim."""
    white = images[0, 1::2, 1::2, 0] / 255
    windows = sliding_window_view(white, (24, 24))[::8, ::8]
    inner, whole = windows[..., 2:-2, 2:-2].sum((2, 3)), windows.sum((2, 3))
    fit = inner / 400 - (whole - inner) / 176
    return [np.stack([np.full_like(fit, 0.55), fit])[None] * 10]


def find_blocks(area=None):
    image = np.zeros((420, 440, 3), "u1")
    for x, y, width, height in BLOCKS:
        image[y - height // 2 : y + height // 2, x - width // 2 : x + width // 2] = 255
    found = wheatnet.find(image, SimpleNamespace(network=lambda: filled_windows), area, 0.5)
    return found[np.argsort(found[:, 1])]


def test_windows_find_each_block_once_with_its_shape():
    found = find_blocks()
    assert found[:, :2] == pytest.approx(BLOCKS[:, :2], abs=5)
    assert found[:, 2] / found[:, 3] == pytest.approx([1, 2, 0.5, 1])
    assert found[:, 2:4] == pytest.approx(1.15 * BLOCKS[:, 2:], rel=0.25)


@pytest.mark.parametrize(("area", "blocks"), [(shapely.box(3, 5, 150, 100), 1), (shapely.box(9, 9, 10, 10), 0)])
def test_only_the_area_is_searched(area, blocks):
    assert find_blocks(area)[:, :2] == pytest.approx(BLOCKS[:blocks, :2], abs=5)


def test_a_suppressed_box_suppresses_no_other():
    boxes = np.array([[5, 0, 10, 10, 0.8], [0, 0, 10, 10, 0.9], [10, 0, 10, 10, 0.7]])
    assert suppress(boxes, 0.2)[:, 0].tolist() == [0, 10]
    assert suppress(boxes[:0], 0.2).shape == (0, 5)
