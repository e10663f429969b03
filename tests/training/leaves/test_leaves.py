import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import RandomForestRegressor

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.maize.fisher import forest_mean
from fieldmap.simulate.maize.side import side_view
from fieldmap.training.leaves import leafnet
from fieldmap.training.leaves.heads import ridge
from fieldmap.training.leaves.network import SideNet, bumps, density_loss
from fieldmap.training.leaves.photos import Photo, folds_of, load_side_views, read_side_views, varied
from fieldmap.training.leaves.pretrain import pretrain
from fieldmap.training.leaves.recipe import _by_use, fine_tune_leaves, train_leaves
from fieldmap.training.leaves.scores import evaluate_leaves


def test_leafnet_gives_the_papers_three_maps():
    maps = leafnet.LeafNet(3).eval()(torch.zeros(1, 3, 224, 224))
    assert [tuple(one.shape[1:]) for one in maps] == [(128, 53, 53), (288, 25, 25), (64, 3, 3)]


def test_the_elbow_finds_the_clusters():
    counts = np.repeat([3, 4, 5, 10, 11, 12, 17, 18, 19.0], 5)
    assert leafnet.elbow_bins(counts) == pytest.approx([4, 11, 18])


def test_the_forest_in_arrays_answers_as_it_was_grown():
    rows = np.random.default_rng(0).random((80, 6), np.float32)
    forest = RandomForestRegressor(7, random_state=0).fit(rows[:60], rows[:60].sum(1))
    assert forest_mean(rows, leafnet.forest_arrays(forest)) == pytest.approx(forest.predict(rows), abs=1e-5)


def test_a_plants_own_labels_do_not_touch_its_left_out_count():
    rng = np.random.default_rng(0)
    features, plants = rng.normal(size=(40, 3)), np.arange(40) // 2
    counts = 9 + features @ [1, 2, 0]
    weights, bias, left_out = ridge(features, np.ones(3), counts, plants, 1e-4)
    assert [*weights, bias] == pytest.approx([1, 2, 0, 9], abs=0.01)
    assert ridge(features, np.ones(3), counts + 5 * (plants == 0), plants, 1e-4)[2][:2] == pytest.approx(
        left_out[:2], abs=1e-3
    )


def test_a_plant_lies_in_one_fold():
    folds = folds_of([Photo(None, f"plant {number // 2}", number) for number in range(24)], 3)
    assert (folds[::2] == folds[1::2]).all() and np.bincount(folds).tolist() == [8, 8, 8]


def test_plants_with_marked_tips_are_shared_between_the_network_and_the_counts():
    photos = [Photo(None, f"plant {leaves}", leaves, np.zeros((leaves, 2))) for leaves in range(1, 13)]
    assert [[photo.leaves for photo in part] for part in _by_use(photos)] == [[2, 4, 6, 8, 10, 12], [1, 3, 5, 7, 9, 11]]
    with pytest.raises(FieldmapError, match=r"only 7 plants\. Give at least 12"):
        _by_use(photos[:7])


def test_tips_follow_the_plant_when_it_is_varied():
    image = np.full((300, 200, 3), 240, np.uint8)
    cv2.line(image, (100, 290), (100, 20), (30, 110, 50), 9)
    cv2.line(image, (100, 200), (150, 90), (30, 110, 50), 3)
    cv2.circle(image, (150, 90), 9, (20, 60, 30), -1)
    for seed in range(4):
        photo = varied(Photo(image, "", 1, np.array([[150.0, 90]])), 256, np.random.default_rng(seed))
        x, y = photo.tips[0].astype(int)
        assert photo.image[y, x].mean() < 0.6 * np.median(photo.image)


def test_density_costs_nothing_only_where_the_leaves_are():
    roots = np.array([[100.0, 60], [30, 200]])
    maps = bumps(roots, 8, 1.0)
    density = torch.from_numpy((maps / maps.sum((1, 2), keepdims=True)).sum(0))
    assert density_loss(density, roots) < 1e-9 < 0.1 < density_loss(density, roots[:1])


def test_training_leaves_the_frozen_layers_alone(tmp_path):
    network = SideNet()
    before = {name: value.clone() for name, value in network.state_dict().items()}
    after = pretrain(network, [], 1, tmp_path / "side.pt").state_dict()
    assert torch.equal(after["backbone.bn1.running_mean"], before["backbone.bn1.running_mean"])
    assert not torch.equal(after["tips.weight"], before["tips.weight"])


def test_the_papers_method_trains_and_is_scored(tmp_path, monkeypatch):
    monkeypatch.setattr(leafnet, "COMPONENTS", (2, 2, 1))
    monkeypatch.setattr(leafnet, "TREES", 20)
    rng, counts = np.random.default_rng(0), [4, 5, 6, 12, 13, 14]
    (tmp_path / "side/images").mkdir(parents=True)
    for leaves in counts:
        cv2.imwrite(str(tmp_path / f"side/images/{leaves}.png"), side_view(leaves, rng).image)
    table = pd.DataFrame(
        {"image": [f"{n}.png" for n in counts], "leaves": counts, "plant_id": counts, "split": "train"}
    )
    table.to_csv(tmp_path / "side/counts.csv")
    model = train_leaves(tmp_path, tmp_path / "model", method="leafnet", steps=2)
    assert model.card["scores"]["plants left out"]["photos"] == 2
    assert evaluate_leaves(tmp_path, split="train", model=model.folder)["rmse"] < 0.7 * np.std(counts)
    with pytest.raises(FieldmapError, match="no photo whose split is 'val'"):
        evaluate_leaves(tmp_path, model=model.folder)


def test_marks_on_tips_are_counted(tmp_path):
    view = side_view(7, np.random.default_rng(0))
    (tmp_path / "a.png").write_bytes(cv2.imencode(".png", view.image)[1].tobytes())
    points = ";".join(f"{x},{y}" for x, y in view.tips.clip(0, view.image.shape[1::-1]))
    labels = f'<annotations><image name="a.png"><points label="leaf tip" points="{points}"/></image></annotations>'
    (tmp_path / "annotations.xml").write_text(labels, encoding="utf-8")
    (photo,) = load_side_views(read_side_views(tmp_path))
    assert photo.leaves == len(view.tips) and photo.tips == pytest.approx(view.tips, abs=3)


def test_fine_tuning_learns_a_users_way_of_counting(tmp_path, data):
    table = pd.read_csv(data / "maize/side/counts.csv").query("split == 'train'")[::17]
    for name in table.image:
        (tmp_path / name).write_bytes((data / "maize/side/images" / name).read_bytes())
    pd.DataFrame({"照片": table.image, "叶片数": table.leaves + 3}).to_csv(tmp_path / "mine.csv", index=False)
    before, after = fine_tune_leaves(tmp_path, tmp_path / "tuned").card["scores_on_val"].values()
    assert before["mean_error"] < -2 and abs(after["mean_error"]) < 1 and not after["refused"]
