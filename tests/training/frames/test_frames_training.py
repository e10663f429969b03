import numpy as np
import pytest
from PIL import Image

from fieldmap.simulate.wheat import WheatField

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheat")
    (folder / "images").mkdir()
    for number in range(2):
        image, _ = WheatField(number).orthophoto((0, 0, 0.3, 0.3), 1.2)
        Image.fromarray(image[..., ::-1]).save(folder / "images" / f"{number}.png")
    (folder / "images.csv").write_text("image,split\n0.png,train\n1.png,val\n", encoding="utf-8")
    (folder / "boxes.csv").write_text("image,x0,y0,x1,y1\n0.png,5,5,40,30\n1.png,5,5,40,30\n", encoding="utf-8")
    return folder


def test_the_corners_of_a_drawn_frame_are_those_of_its_plane():
    from fieldmap.imagery.quad import Quad
    from fieldmap.training.cameras import generator_from
    from fieldmap.training.frames.dice import Dice
    from fieldmap.training.frames.shapes import pose

    at = pose(Dice(12, 64, generator_from(np.random.default_rng(0))))
    pixels = np.stack(np.meshgrid(*[np.arange(64) + 0.5] * 2), -1)
    drawn = torch.cat([at.u, at.v], 1).permute(0, 2, 3, 1).cpu().numpy()
    for corners, plane in zip(torch.stack(at.corners, -1).view(-1, 4, 2).cpu().numpy(), drawn, strict=True):
        near = abs(plane).max(axis=2) < 1.2
        assert Quad(corners).is_convex
        assert 2 * Quad(corners).to_square(pixels[near]) - 1 == pytest.approx(plane[near], abs=1e-3)


def test_an_untrained_model_is_written_and_finds_nothing(labelled, tmp_path):
    from fieldmap.training.frames.recipe import train_frames
    from fieldmap.training.frames.scores import evaluate_frames

    model = train_frames(labelled, tmp_path, steps=1)
    assert (model.folder / "network.onnx").stat().st_size < 2.5e6
    rows = evaluate_frames(labelled, model=model.folder, pictures=4)
    assert sum(row["refused"] for row in rows) == 4


def test_the_shipped_model_finds_frames_drawn_into_real_canopies(data):
    from fieldmap.training.frames.scores import evaluate_frames

    rows = evaluate_frames(data / "wheat", pictures=24)
    assert rows[0]["found"] >= 0.8 * rows[0]["pictures"]
    assert rows[0]["area_pct_median"] < 0.5
    assert sum(row["wrong"] for row in rows) == 0
