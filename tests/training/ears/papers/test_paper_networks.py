import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from torch.nn import functional

from fieldmap.crops.wheat.papers.wheatnet import SHAPES, slide
from fieldmap.crops.wheat.papers.yolox import read_cells
from fieldmap.models.model import Model
from fieldmap.training.ears.papers import simota
from fieldmap.training.ears.papers.fusion import Carafe, Iaff
from fieldmap.training.ears.papers.overlap import corners
from fieldmap.training.ears.papers.wheatnet import WheatNet, cut
from fieldmap.training.ears.papers.yolox import Yolox
from fieldmap.training.export import export
from fieldmap.training.loop import as_input


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def picture(height, width):
    return np.random.default_rng(0).integers(256, size=(1, height, width, 3), dtype="u1")


def exported(network, folder):
    export(network, folder / "network.onnx", [picture(64, 64)], any_size=True, quantise=False)
    return Model(folder)


def settled(network, images):
    """Random weights give next to the same output everywhere until normalisation has seen some pictures."""
    with torch.no_grad():
        for _ in range(40):
            network(images)
    return network.eval().requires_grad_(False)


@pytest.mark.parametrize("shape", SHAPES)
def test_sliding_scores_each_window_as_if_it_were_cut_out_for_training(shape, tmp_path):
    image, zoom = picture(64, 64), 2.5
    xs, ys = 10.3 + np.arange(5) * 16 / zoom, 20 + np.arange(4) * 16 / zoom
    centres = torch.tensor([[[x, y] for y in ys for x in xs]]).float()
    windows = cut(as_input(image).cpu(), corners(centres, torch.tensor(shape) * 48 / zoom))
    network = settled(WheatNet(), windows[:4])
    alone = network(windows).flatten(1).diff().reshape(4, 5).numpy()
    assert slide(image[0], exported(network, tmp_path), zoom, shape, xs, ys) == pytest.approx(
        alone, abs=float(alone.std()) / 4
    )


def test_yolox_m_has_the_published_size():
    with torch.device("meta"):
        assert sum(weights.numel() for weights in Yolox(48, 2).parameters()) == pytest.approx(25.3e6, rel=0.002)


def test_yolox_with_both_switches_runs_exported_at_another_size(tmp_path):
    image = picture(96, 160)
    network = settled(Yolox(8, 1, carafe=True, iaff=True), 255 * torch.rand(4, 3, 64, 64))
    wanted = network(as_input(image).cpu()).numpy()
    assert abs(exported(network, tmp_path).network()(image)[0] - wanted).mean() < wanted[..., :4].std() / 10


def test_carafe_mixes_the_25_cells_around_each_new_one():
    carafe, x = Carafe(6).requires_grad_(False), torch.randn(2, 6, 5, 7)
    carafe.encode.weight.normal_(std=0.1)
    weights, padded = carafe.encode(carafe.compress(x)).view(2, 2, 2, 25, 5, 7).softmax(3), functional.pad(x, [2] * 4)
    doubled = carafe(x)
    for row, column in np.ndindex(10, 14):
        around = padded[:, :, row // 2 :, column // 2 :][:, :, :5, :5].flatten(2)
        mix = weights[:, row % 2, column % 2, :, row // 2, column // 2]
        assert torch.allclose(doubled[:, :, row, column], (around * mix[:, None]).sum(2), atol=1e-5)


def test_iaff_gives_a_blend_of_its_two_maps():
    x, y = torch.randn(2, 3, 8, 4, 4)
    share = (Iaff(8)(x, y) - y) / (x - y)
    assert 0 < share.min() < 0.3 and 0.7 < share.max() < 1


def test_simota_takes_as_many_cells_as_overlaps_add_up_to_and_shares_none():
    overlap = torch.zeros(1, 3, 10)
    overlap[0, :, :4] = torch.tensor([[0.9, 0.8, 0.7, 0.65], [0.1, 0.85, 0.1, 0.1], [1, 1, 1, 1]])
    allowed = torch.tensor([True, True, False]).view(1, 3, 1).expand(1, 3, 10)
    chosen = simota.assign(overlap, torch.zeros(1, 3, 10, 2), torch.arange(10).expand(1, 3, 10), allowed, 10)
    assert chosen[0].nonzero().tolist() == [[0, 0], [0, 2], [1, 1]]


def test_the_output_that_minimises_the_loss_reads_back_as_the_labels():
    boxes = torch.tensor([[[0, 3, 14, 25.0], [30, 40, 58, 52], [0, 0, 0, 0]]])
    output = torch.zeros(1, 84, 6, requires_grad=True)
    optimiser = torch.optim.Adam([output], 0.1)
    for step in range(150):
        optimiser.param_groups[0]["lr"] = 0.2 * (1 - step / 150)
        optimiser.zero_grad()
        simota.loss(output, boxes, boxes[..., 2] > 0, 64).backward()
        optimiser.step()
    found = read_cells(output.detach().numpy()[0], 64, 64)
    assert np.unique(found[found[:, 4] > 0.5, :4].round(), axis=0).tolist() == [[7, 14, 14, 22], [44, 46, 28, 12]]
