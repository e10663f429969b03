"""Train the frame detector from random weights, and write its model folder."""

from pathlib import Path

import numpy as np

from fieldmap.crops.wheat.frames.maps import VIEW_PX
from fieldmap.models.model import Model, write_card
from fieldmap.training.export import export
from fieldmap.training.frames.network import FrameNet, train_network
from fieldmap.training.frames.pictures import Painter
from fieldmap.training.labels import read_labelled
from fieldmap.training.loop import device

STEPS = 6000


def train_frames(data: Path, out: Path, *, steps: int = STEPS, credit: str = "") -> Model:
    """Frames are drawn into the canopies of the `train` split, whose ear boxes say what may hide a bar."""
    photos = read_labelled(data, "train", 0.6)
    painter, batch = Painter(photos), 48 if device().type == "cuda" else 8
    network = train_network(FrameNet(), painter, steps, batch, out / "checkpoint.pt")
    return write_model(network, painter, out, {"data": credit, "photos": len(photos), "steps": steps, "batch": batch})


def write_model(network: FrameNet, painter: Painter, out: Path, training: dict[str, object]) -> Model:
    examples = painter.draw_photos(48, VIEW_PX, np.random.default_rng(0))[0][:, None]
    export(network, out / "network.onnx", list(examples), any_size=True, keep_float=[".*/head/.*"])
    card = {
        "job": "frames",
        "network": "Residual U-net from random weights: inner corners, inner edges and visible bars; 8-bit",
        "training": training | {"frames": "Drawn by code into the photos. It has seen no labelled real frame."},
    }
    return write_card(out, card)
