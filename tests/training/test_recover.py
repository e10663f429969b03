import numpy as np
import pytest
import torch

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.rice.contrast import measure_contrast
from fieldmap.models.model import find_model
from fieldmap.training.hills.crops import draw_crops
from fieldmap.training.hills.finder import Finder
from fieldmap.training.hills.networks import Compact, GoogLeNet
from fieldmap.training.hills.scenes import draw_machine, draw_scene
from fieldmap.training.loop import as_input, device
from fieldmap.training.plants.network import PlantNet
from fieldmap.training.plants.samples import simulated, varied_crop
from fieldmap.training.recover import recover


def contrast(rng):
    return measure_contrast(draw_scene(1.28, 4, draw_machine(rng, 0, 0), rng).image, 4).picture[None]


@pytest.mark.parametrize(
    ("job", "name", "part", "network", "pictures"),
    [
        ("hills", "default", "finder", Finder, contrast),
        ("hills", "default", "classifier", Compact, lambda rng: draw_crops(8, 112, (), 0).images[:8]),
        ("hills", "googlenet", "classifier", GoogLeNet, lambda rng: draw_crops(4, 224, (), 0).images[:4]),
        ("plants", "default", "network", PlantNet, lambda rng: varied_crop(simulated(1), rng)[0][None]),
    ],
)
def test_a_recovered_network_answers_as_the_shipped_one(job, name, part, network, pictures):
    model, images = find_model(job, name), pictures(np.random.default_rng(0))
    with torch.no_grad():
        found = recover(network(), model.folder / f"{part}.onnx").to(device()).eval()(as_input(images))
    found, shipped = (found[0] if job == "plants" else found).cpu().numpy(), model.network(part)(images)[0]
    assert np.std(found - shipped) < 0.1 * np.std(shipped)


def test_another_network_is_refused():
    with pytest.raises(FieldmapError, match="not a network that fieldmap trained"):
        recover(Finder(), find_model("plants").folder / "network.onnx")
