import threading
import time

import numpy as np

from fieldmap.core.parallel import in_order
from fieldmap.models.model import find_model
from fieldmap.models.network import Network


def test_a_networks_first_call_runs_alone(monkeypatch):
    """Two first calls at once can deadlock inside OpenVINO."""
    network, events, start = Network(find_model("ears").folder / "network.onnx"), [], threading.Barrier(2)

    def infer(images):
        events.append("in")
        time.sleep(0.05)
        events.append("out")

    monkeypatch.setattr(network, "_infer", infer)
    threads = [threading.Thread(target=lambda: (start.wait(), network(None))) for _ in range(2)]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    assert events == ["in", "out", "in", "out"]


def test_threads_do_not_see_each_others_results():
    network = find_model("ears").network()
    images = list(np.random.default_rng(0).integers(256, size=(8, 1, 64, 96, 3), dtype="u1"))
    together = in_order(lambda image: network(image)[0], images)
    assert all(np.array_equal(found, network(image)[0]) for found, image in zip(together, images, strict=True))
