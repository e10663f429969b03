import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from fieldmap.core.errors import UnusableImage
from fieldmap.crops.maize.fisher import fisher_vector
from fieldmap.crops.maize.framing import frame_plant
from fieldmap.crops.maize.side import count_side_view
from fieldmap.models.model import find_model
from fieldmap.simulate.maize.conditions import Conditions
from fieldmap.simulate.maize.side import side_view
from fieldmap.simulate.maize.top import scene
from fieldmap.survey.count_leaves import count_leaves


def on_a_wall(image, border=500):
    return cv2.copyMakeBorder(image, border, 100, border, border, cv2.BORDER_CONSTANT, value=(235, 240, 240))


def test_a_plant_far_from_the_camera_is_cut_out_whole():
    view = side_view(7, np.random.default_rng(1))
    framing = frame_plant(on_a_wall(view.image))
    assert np.ptp(framing.columns) < 1.4 * view.image.shape[1] and np.ptp(framing.rows) < 1.5 * view.image.shape[0]
    tips = framing.place(view.tips + 500, 256)
    assert ((tips > 0) & (tips < 256)).all()


def test_points_are_placed_where_the_cut_puts_their_pixels():
    image = side_view(9, np.random.default_rng(2)).image
    framing = frame_plant(image)
    marked = cv2.circle(np.zeros_like(image), (110, 140), 4, (255, 255, 255), -1)
    rows, columns = np.nonzero(framing.cut(marked, 256)[..., 0] > 128)
    assert framing.place(np.array([[110.5, 140.5]]), 256)[0] == pytest.approx(
        [columns.mean() + 0.5, rows.mean() + 0.5], abs=0.7
    )


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.full((300, 300, 3), 200, np.uint8), "No green plant"),
        (np.full((1, 1, 3), (30, 120, 60), np.uint8), "No green plant"),
        (np.full((300, 300, 3), (30, 120, 60), np.uint8), "Green fills"),
        (on_a_wall(np.full((20, 20, 3), (30, 120, 60), np.uint8), 100), "from closer"),
    ],
)
def test_a_photo_without_a_countable_plant_is_refused(image, cause):
    with pytest.raises(UnusableImage, match=cause):
        frame_plant(image)


def test_a_fisher_vector_is_the_gradient_of_the_likelihood():
    points = np.random.default_rng(0).normal(0.5, 1.5, (50, 1))
    weights, means, sds = np.array([0.3, 0.7]), np.array([-1.0, 1]), np.array([0.8, 1.3])

    def slopes(change):
        def likelihood(step):
            logits, mean, sd = change(step)
            return np.log(norm.pdf(points, mean, sd) @ (np.exp(logits) / np.exp(logits).sum())).mean()

        return np.array([(likelihood(step) - likelihood(-step)) / 2e-6 for step in np.eye(2) * 1e-6])

    by_weight = slopes(lambda step: (np.log(weights) + step, means, sds))
    by_mean = slopes(lambda step: (np.log(weights), means + step, sds)) * sds
    by_spread = slopes(lambda step: (np.log(weights), means, sds + step)) * sds / 2**0.5
    wanted = (np.column_stack([by_weight, by_mean, by_spread]) / np.sqrt(weights)[:, None]).ravel()
    vector = fisher_vector(points, weights, means[:, None], sds[:, None] ** 2)
    assert vector * abs(vector) == pytest.approx(wanted / abs(wanted).sum(), abs=1e-6)


@pytest.mark.parametrize(("name", "most"), [("default", 1.3), ("tips", 1.6), ("leafnet", 3)])
def test_each_shipped_model_counts_simulated_plants(name, most):
    rng, model = np.random.default_rng(0), find_model("leaves", name)
    errors = [count_side_view(side_view(leaves, rng).image, model) - leaves for leaves in range(5, 14)]
    assert np.mean(np.abs(errors)) < most


def test_a_field_seen_from_above_gets_no_count():
    image = scene(Conditions(), 1.5, 3, np.random.default_rng(0)).image
    with pytest.raises(UnusableImage, match="from the side"):
        count_side_view(image, find_model("leaves"))


def test_real_photos_are_counted_with_honest_intervals(data):
    table = pd.read_csv(data / "maize/side/counts.csv").query("split == 'val'")
    counts = count_leaves(data / "maize/side/images" / name for name in table.image)
    found = pd.DataFrame([counts.photos[name].figures for name in table.image], table.index)
    assert ((found["count"] - table.leaves) ** 2).mean() ** 0.5 < 1.15
    assert table.leaves.between(found.count_low, found.count_high).mean() >= 0.9
