"""Train the frame detector from random weights, and write its model folder."""

import math
from pathlib import Path

import numpy as np

from fieldmap.crops.wheat.frames.maps import VIEW_PX
from fieldmap.models.model import Model, write_card
from fieldmap.training.export import export
from fieldmap.training.frames.network import FrameNet, train_network
from fieldmap.training.frames.pictures import Painter
from fieldmap.training.labels import read_labelled
from fieldmap.training.labels.seen import record_seen
from fieldmap.training.loop import device
from fieldmap.training.runs import checkpoints

STEPS = 6500
STAGES = ((128, 16, 0.4, 4e-3, 0.4), (256, 6, 0.4, 2.5e-3, 0.3), (VIEW_PX, 4, 0.2, 1.2e-3, 0.03))
"""Picture size, batch, share of the steps, rate and its fall. Small pictures teach most for their cost."""
GPU_BATCHES = 12


def train_frames(data: Path, out: Path, *, steps: int = STEPS, credit: str = "") -> Model:
    """Frames are drawn into the canopies of the `train` split, whose ear boxes say what may hide a bar."""
    photos = read_labelled(data, "train", 0.6, finest_mm=0.6)
    painter, network, stages = Painter(photos), FrameNet(), []
    with checkpoints(out, photos, None, steps) as folder:
        for size_px, usual_batch, share, rate, fall in STAGES:
            own_steps, batch = math.ceil(share * steps), usual_batch * (GPU_BATCHES if device().type == "cuda" else 1)
            checkpoint = folder / f"{size_px}.pt"
            network = train_network(
                network, painter, own_steps, batch, checkpoint, size_px, rate=rate, final_rate=fall, seed=size_px
            )
            stages.append({"size_px": size_px, "steps": own_steps, "batch": batch})
        record_seen(out, photos)
        return write_model(network, painter, out, {"data": credit, "photos": len(photos), "stages": stages})


def write_model(network: FrameNet, painter: Painter, out: Path, training: dict[str, object]) -> Model:
    examples = painter.draw_photos(48, VIEW_PX, np.random.default_rng(0))[0][:, None]
    export(network, out / "network.onnx", list(examples), any_size=True, keep_float=[".*/head/.*"])
    card = {
        "job": "frames",
        "network": "Residual U-net from random weights: inner corners, inner edges and visible bars; 8-bit",
        "training": training | {"frames": "Drawn by code into the photos. It has seen no labelled real frame."},
    }
    return write_card(out, card)
