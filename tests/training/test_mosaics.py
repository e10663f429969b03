import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from fieldmap.training import cameras  # noqa: E402
from fieldmap.training.augment import recompress  # noqa: E402
from fieldmap.training.labels import LabelledPhoto  # noqa: E402
from fieldmap.training.loop import as_bytes, as_input, on_device  # noqa: E402
from fieldmap.training.mosaics import Mosaics  # noqa: E402


@pytest.mark.parametrize("shape", [(256, 256), (200, 700)])
def test_boxes_stay_tight_on_their_objects(shape):
    image, boxes = np.zeros((*shape, 3), "u1"), np.array([[30, 60, 54, 76], [170, 120, 186, 150.0]])
    for x0, y0, x1, y1 in boxes.astype(int):
        image[y0:y1, x0:x1] = 250
    mosaics = Mosaics([LabelledPhoto("", "", image, boxes, 1.2)], 1.5)
    batch, checked = mosaics.canopies(24, 256, np.random.default_rng(0), colour=0), 0
    for picture, own, weights in zip(as_bytes(batch.images), batch.boxes.cpu(), batch.weights.cpu(), strict=True):
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(np.uint8(picture[..., 0] > 125))[2][1:]:
            blob = np.array([left, top, left + width, top + height])
            if blob.min() > 0 and blob.max() < 256:
                assert abs(own[weights > 0].numpy() - blob).max(axis=1).min() < 0.8
                checked += 1
    assert checked > 10


def test_simulated_jpeg_loses_about_as_much_as_the_real_one():
    noise = np.random.default_rng(0).integers(256, size=(30, 35, 3), dtype="u1")
    image = cv2.resize(noise, None, fx=3, fy=3, interpolation=cv2.INTER_LINEAR)
    simulated = as_bytes(cameras._compressed(as_input([image]), on_device([1])).clamp(0, 255))[0]
    assert cv2.norm(simulated, image) == pytest.approx(cv2.norm(recompress(image, 50), image), rel=0.25)
