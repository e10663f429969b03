import cv2
import numpy as np
import pytest

from fieldmap.core.errors import FieldmapError
from fieldmap.core.files import write_csv
from fieldmap.survey.count_ears import count_ears

pytest.importorskip("torch")

from fieldmap.training.ears.papers import recipe


def labelled(folder, count):
    (folder / "images").mkdir()
    names, rng = [f"{number}.png" for number in range(count)], np.random.default_rng(0)
    for name in names:
        image = rng.integers(60, size=(40, 40, 3), dtype="u1")
        image[10:30, 14:26] += 150
        (folder / "images" / name).write_bytes(cv2.imencode(".png", image)[1])
    write_csv(folder / "images.csv", ["image", "split"], [(name, "train") for name in names])
    write_csv(folder / "boxes.csv", ["image", "x0", "y0", "x1", "y1"], [(name, 14, 10, 26, 30) for name in names])
    return folder


@pytest.mark.parametrize(("method", "switches"), [("wheatnet", {}), ("yolox-small", {"carafe": True, "iaff": True})])
def test_training_gives_a_folder_that_counts(method, switches, tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "CROP_PX", 64)
    model = recipe.train_method(labelled(tmp_path, 3), tmp_path / "out", method, **switches, gsd_mm=1.2, steps=2)
    assert model.card["network"] == "+".join([method, *switches])
    assert sorted(path.name for path in model.folder.iterdir()) == ["card.json", "learned_from.txt", "network.onnx"]
    assert (
        count_ears([tmp_path / "images/0.png"], gsd_mm=1.2, model=model.folder).photos["0.png"].figures["area_m2"] > 0
    )


@pytest.mark.parametrize(
    ("method", "carafe", "cause"),
    [("yolo", False, "Give one of"), ("wheatnet", True, "parts of YOLOX"), ("wheatnet", False, "too few photos")],
)
def test_what_cannot_be_trained_is_refused_before_anything_is_written(method, carafe, cause, tmp_path):
    with pytest.raises(FieldmapError, match=cause):
        recipe.train_method(labelled(tmp_path, 1), tmp_path / "out", method, carafe=carafe)
    assert not (tmp_path / "out").exists()
