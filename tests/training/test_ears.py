from dataclasses import replace

import cv2
import numpy as np
import pytest

from fieldmap.core.errors import FieldmapError
from fieldmap.core.files import write_csv
from fieldmap.crops.wheat.detect import Ears, read_maps
from fieldmap.models.model import find_model
from fieldmap.simulate.wheat import WheatField

torch = pytest.importorskip("torch")

from benchmarks.ear_steadiness import changes_pct, false_ears_m2  # noqa: E402
from fieldmap.training.ears import recipe  # noqa: E402
from fieldmap.training.ears.accurate import AccurateNet  # noqa: E402
from fieldmap.training.ears.division import divide  # noqa: E402
from fieldmap.training.ears.loss import loss  # noqa: E402
from fieldmap.training.ears.scores import average_precision, score, site_errors  # noqa: E402
from fieldmap.training.labels import LabelledPhoto, read_labelled  # noqa: E402
from fieldmap.training.mosaics import Batch  # noqa: E402


@pytest.fixture(scope="module")
def clicked(tmp_path_factory):
    """Ten drawn canopies of three sites, labelled with boxes of one size as the review page does."""
    folder, wheat, labels = tmp_path_factory.mktemp("clicked"), WheatField(4), []
    (folder / "images").mkdir()
    for number in range(10):
        bounds = (number, 0, number + 0.3, 0.3)
        image, transform = wheat.orthophoto(bounds, 1.2)
        cv2.imwrite(str(folder / f"images/{number}.png"), image)
        points = [~transform @ tuple(ear) for ear in wheat.ears(bounds)]
        labels += [(f"{number}.png", x - 9, y - 9, x + 9, y + 9) for x, y in points]
    photos = [(f"{number}.png", 1.2, "train", f"site {min(number, 2)}") for number in range(10)]
    write_csv(folder / "images.csv", ["image", "gsd_mm", "split", "site"], photos)
    write_csv(folder / "boxes.csv", ["image", "x0", "y0", "x1", "y1"], labels)
    return folder


def test_the_maps_that_the_loss_prefers_read_back_as_the_boxes():
    boxes = torch.tensor([[[10, 20, 24, 30.0], [14, 18, 22, 40], [40, 41, 50, 57], [0, 0, 0, 0]]])
    batch = Batch(torch.zeros(1, 3, 64, 64), boxes, torch.tensor([[1, 1, 1, 0.0]]), torch.tensor([True]))
    maps = torch.tensor([-3, 0, 0, 2.4, 2.4]).view(1, 5, 1, 1).repeat(1, 1, 16, 16).requires_grad_()
    optimiser = torch.optim.Adam([maps], 0.04)
    for _ in range(200):
        optimiser.zero_grad()
        loss(maps, batch).backward()
        optimiser.step()
    found = read_maps(maps[0].detach().numpy(), 4, 0.4)
    wanted = [[17, 25, 14, 10], [18, 29, 8, 22], [45, 49, 10, 16]]
    assert found[found[:, 1].argsort(), :4] == pytest.approx(np.array(wanted), abs=1)


def test_average_precision_counts_a_second_box_on_one_ear_as_wrong():
    photo = LabelledPhoto("", "", np.zeros((99, 99, 3)), np.array([[0, 0, 10, 10], [50, 50, 60, 60.0]]), 1)
    ears = Ears(np.array([[5, 5], [5, 6], [55, 55.0]]), np.full((3, 2), 10.0), np.array([0.9, 0.8, 0.7]))
    assert average_precision([photo], [ears]) == pytest.approx((1 + 2 / 3) / 2)


@pytest.mark.parametrize("each", [2, 20])
def test_a_sites_shared_error_is_told_from_chance(each):
    rng = np.random.default_rng(0)
    photos = [LabelledPhoto("", str(number // each), None, np.zeros((50, 4)), 1) for number in range(4000)]
    counts = 50 * np.exp(rng.normal(0, 0.12, 4000 // each)).repeat(each) + rng.normal(0, np.sqrt(0.8 * 50), 4000)
    assert site_errors(photos, counts) == pytest.approx((0.12, 0.8), rel=0.12)


def test_sites_that_are_left_out_neither_train_nor_set_the_threshold():
    sizes = {"a": 60, "b": 40, "c": 9, "d": 5, "e": 1}
    photos = [LabelledPhoto("", site, None, np.zeros((1, 4)), 1) for site, size in sizes.items() for _ in range(size)]
    parts = divide(photos, leave_out=True)
    assert [photo.site for photo in parts.left_out] == list("c" * 9 + "e")
    assert {photo.site for photo in parts.aside} == {"a", "b"}
    assert sorted(map(id, parts.seen + parts.aside + parts.left_out)) == sorted(map(id, photos))
    assert list(map(id, divide(photos).aside)) == list(map(id, parts.aside))


def test_fine_tuning_on_clicked_points_gives_a_model_that_runs(clicked, tmp_path):
    model = recipe.fine_tune_ears(clicked, tmp_path, steps=2)
    assert model.card["errors"] == find_model("ears").card["errors"]
    assert abs(score(find_model("ears", tmp_path), read_labelled(clicked, "train", 9))["count_bias_pct"]) < 15


def test_only_the_default_design_is_fine_tuned(clicked, tmp_path):
    with pytest.raises(FieldmapError, match="Give --model default"):
        recipe.fine_tune_ears(clicked, tmp_path, "accurate")


def test_training_from_the_start_writes_both_models_with_their_errors(clicked, tmp_path, monkeypatch):
    """The teacher is small here; the real one's weights need a download."""
    tiny = replace(recipe.DEFAULT, batch=2, crop_px=64)
    monkeypatch.setattr(recipe, "ACCURATE", replace(tiny, name="teacher"))
    monkeypatch.setattr(recipe, "DEFAULT", tiny)
    recipe.train_ears(clicked, tmp_path, steps=2)
    for folder in (tmp_path, tmp_path / "accurate"):
        card = find_model("ears", folder).card
        assert list(card["errors"]["sites_left_out"]) == ["site 0"]
        assert card["training"]["steps"] == 4 and 0 < card["threshold"] < 1
    assert find_model("ears", tmp_path / recipe.TRIAL).card["training"]["steps"] == 2


def test_the_accurate_network_takes_any_tile():
    assert AccurateNet(0.8).eval()(torch.zeros(1, 3, 64, 96)).shape == (1, 5, 8, 12)


@pytest.mark.parametrize(("name", "least_ap", "most_error_pct"), [("default", 0.8, 8), ("accurate", 0.87, 5)])
def test_the_shipped_models_count_real_ears(data, name, least_ap, most_error_pct):
    scores = score(find_model("ears", name), read_labelled(data / "wheat", "val", 0.6))
    assert scores["ap50"] >= least_ap and scores["count_rmse_per_m2_pct"] <= most_error_pct
    assert abs(scores["count_bias_pct"]) <= 4


def test_counts_are_steady_and_other_crops_give_next_to_none(data):
    model = find_model("ears")
    changes = changes_pct(model, read_labelled(data / "wheat", "val", 0.6))
    assert all(abs(change) <= (3.5 if "turned" in case else 2) for case, change in changes.items())
    false = false_ears_m2(model, data)
    assert false.pop("treetops, grass and a road") < 40 and max(false.values()) < 3
