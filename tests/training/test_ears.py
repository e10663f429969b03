import cv2
import numpy as np
import pytest

from fieldmap.core.files import write_csv
from fieldmap.crops.wheat.detect import Ears, find_ears, read_maps
from fieldmap.models.model import find_model
from fieldmap.simulate.wheat import WheatField

pytest.importorskip("torch")

from fieldmap.training.ears import recipe
from fieldmap.training.ears.mosaics import Mosaics
from fieldmap.training.ears.network import targets
from fieldmap.training.ears.scores import average_precision, score, site_errors
from fieldmap.training.labels import LabelledPhoto, read_labelled


def test_boxes_stay_on_their_objects_through_every_augmentation():
    image, boxes = np.full((256, 256, 3), 20, "u1"), np.array([[30, 60, 54, 76], [170, 120, 186, 150.0]])
    for x0, y0, x1, y1 in boxes.astype(int):
        image[y0:y1, x0:x1] = 250
    mosaics, rng = Mosaics([LabelledPhoto("", "", image, boxes, 1.2)], 1.5), np.random.default_rng(0)
    for _ in range(20):
        sample = mosaics.draw(256, rng)
        centres = (sample.boxes[:, :2] + sample.boxes[:, 2:]) / 2
        x, y = centres[((centres > 0) & (centres < 256)).all(axis=1)].astype(int).T
        assert (sample.image[y, x].mean(axis=1) > 110).all()


def test_a_target_reads_back_as_its_box():
    heat = targets(np.array([[10, 20, 24, 30.0], [40, 41, 50, 57]]), 64)[0]
    found = read_maps(np.stack([heat * 9 - 5, *np.zeros((4, *heat.shape), "f")]), 0.5)
    assert found[:, :2] == pytest.approx(np.array([[17, 25], [45, 49]]), abs=1)


def test_average_precision_counts_a_second_box_on_one_ear_as_wrong():
    photo = LabelledPhoto("", "", np.zeros((99, 99, 3)), np.array([[0, 0, 10, 10], [50, 50, 60, 60.0]]), 1)
    ears = Ears(np.array([[5, 5], [5, 6], [55, 55.0]]), np.full((3, 2), 10.0), np.array([0.9, 0.8, 0.7]))
    assert average_precision([photo], [ears]) == pytest.approx((1 + 2 / 3) / 2)


def test_a_sites_shared_error_is_told_from_chance():
    rng = np.random.default_rng(0)
    photos = [LabelledPhoto("", str(number // 20), None, np.zeros((50, 4)), 1) for number in range(4000)]
    counts = 50 * np.exp(rng.normal(0, 0.12, 200)).repeat(20) + rng.normal(0, np.sqrt(0.8 * 50), 4000)
    assert site_errors(photos, counts) == pytest.approx((0.12, 0.8), rel=0.12)


def test_fine_tuning_on_clicked_points_gives_a_model_that_runs(tmp_path):
    wheat, labels = WheatField(4), []
    (tmp_path / "images").mkdir()
    for number in range(8):
        bounds = (number, 0, number + 0.3, 0.3)
        image, transform = wheat.orthophoto(bounds, 1.2)
        cv2.imwrite(str(tmp_path / f"images/{number}.png"), image)
        points = [~transform @ tuple(ear) for ear in wheat.ears(bounds)]
        labels += [(f"{number}.png", x - 9, y - 9, x + 9, y + 9) for x, y in points]
    write_csv(tmp_path / "images.csv", ["image", "gsd_mm"], [(f"{number}.png", 1.2) for number in range(8)])
    write_csv(tmp_path / "boxes.csv", ["image", "x0", "y0", "x1", "y1"], labels)
    recipe.fine_tune_ears(tmp_path, tmp_path / "tuned", steps=2)
    model = find_model("ears", tmp_path / "tuned")
    assert model.card["errors"] == find_model("ears").card["errors"]
    assert abs(score(model, read_labelled(tmp_path, "train", 9))["count_bias_pct"]) < 15


def test_the_shipped_model_on_real_photos(data):
    found = score(find_model("ears"), read_labelled(data / "wheat", "val", 0.6))
    assert found["ap50"] > 0.78 and abs(found["count_bias_pct"]) < 5


def test_paddy_and_mud_hold_next_to_no_ears(data):
    for path in (data / "rice/closeups/images").iterdir():
        image = cv2.resize(cv2.imread(str(path)), None, fx=0.4 / 1.5, fy=0.4 / 1.5, interpolation=cv2.INTER_AREA)
        assert len(find_ears(image, find_model("ears")).scores) / (image[..., 0].size * 0.0015**2) < 25
