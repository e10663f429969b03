"""Times Ultralytics' YOLO26n for peers.py. It runs in the peers' own environment, and imports nothing of fieldmap.

python benchmarks/peer_networks.py sahi|openvino FOLDER PHOTO...

It prints the seconds for one photo in each configuration, as JSON. The networks are built in FOLDER the first time.
"""

import json
import math
import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_VERBOSE": "false", "YOLO_AUTOINSTALL": "false"}
sys.modules["openvino_telemetry"] = None  # OpenVINO and NNCF send no usage data without it

TILE_PX = 1024
SAHI_PHOTOS = 2
TIMED_TILES = 24


def tiles_of(photo: Path) -> list[np.ndarray]:
    """The fewest tiles that cover the photo, as the network takes them: 24 for 20 MP."""
    image = cv2.imread(str(photo))
    tops, lefts = (np.linspace(0, side - TILE_PX, math.ceil(side / TILE_PX), dtype=int) for side in image.shape[:2])
    cuts = (image[top : top + TILE_PX, left : left + TILE_PX] for top in tops for left in lefts)
    return [cv2.dnn.blobFromImage(cut, 1 / 255, swapRB=True) for cut in cuts]


def build(folder: Path, tiles: list[np.ndarray]) -> None:
    """One class and untrained weights, since the values of the weights do not change the work."""
    import nncf
    import openvino
    import torch
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel

    network = DetectionModel("yolo26n.yaml", nc=1, verbose=False)
    # Without real batch statistics the signal fades to nothing, which would leave nothing to quantise.
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network.train()(torch.from_numpy(tiles[0]))
    torch.save({"model": network.eval(), "train_args": {"task": "detect"}}, folder / "yolo26n.pt")
    exported = YOLO(folder / "yolo26n.pt").export(format="onnx", imgsz=TILE_PX, simplify=False)
    quantised = nncf.quantize(openvino.Core().read_model(exported), nncf.Dataset(tiles[:4]), fast_bias_correction=True)
    openvino.save_model(quantised, folder / "yolo26n-int8.xml")


def with_sahi(folder: Path, photos: list[Path]) -> dict[str, float]:
    """SAHI's defaults but for the slice size. Decoding is included; imports and loading the model are not."""
    from sahi import AutoDetectionModel
    from sahi.predict import get_prediction, get_sliced_prediction

    model = AutoDetectionModel.from_pretrained(
        "ultralytics", model_path=str(folder / "yolo26n.pt"), image_size=TILE_PX, device="cpu"
    )
    get_prediction(np.zeros((TILE_PX, TILE_PX, 3), np.uint8), model)
    started = time.perf_counter()
    for photo in photos[:SAHI_PHOTOS]:
        get_sliced_prediction(str(photo), model, slice_height=TILE_PX, slice_width=TILE_PX, verbose=0)
    return {"PyTorch f32": (time.perf_counter() - started) / len(photos[:SAHI_PHOTOS])}


def with_openvino(folder: Path, photos: list[Path]) -> dict[str, float]:
    """The network alone: no decoding, cutting, merging or start-up."""
    import openvino

    core, tiles, seconds = openvino.Core(), tiles_of(photos[0]), {}
    floats = ["f32", "bf16"] if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else ["f32"]
    streams = {
        "latency": {"PERFORMANCE_HINT": "LATENCY"},
        "throughput": {"PERFORMANCE_HINT": "THROUGHPUT"},
        "a stream on each core": {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": str(os.cpu_count())},
    }
    precisions = {name: ("yolo26n.onnx", name) for name in floats}
    precisions |= {f"int8 with {name}": ("yolo26n-int8.xml", name) for name in floats}
    for precision, (file, hint) in precisions.items():
        for name, config in streams.items():
            network = core.compile_model(folder / file, "CPU", config | {"INFERENCE_PRECISION_HINT": hint})
            queue = openvino.AsyncInferQueue(network)
            for count in (len(queue), TIMED_TILES):  # the first round warms each request
                started = time.perf_counter()
                for number in range(count):
                    queue.start_async(tiles[number % len(tiles)], share_inputs=True)
                queue.wait_all()
            seconds[f"{precision}, {name}"] = (time.perf_counter() - started) / TIMED_TILES * len(tiles)
    return seconds


if __name__ == "__main__":
    timed = {"sahi": with_sahi, "openvino": with_openvino}[sys.argv[1]]
    networks, *paths = map(Path, sys.argv[2:])
    if not (networks / "yolo26n-int8.xml").exists():
        networks.mkdir(parents=True, exist_ok=True)
        build(networks, tiles_of(paths[0]))
    print("\n" + json.dumps(timed(networks, paths)))
