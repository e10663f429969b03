"""Running an ONNX network in OpenVINO."""

import functools
import os
import threading
from pathlib import Path

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError
from fieldmap.core.parallel import threads

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # otherwise the import below is reported to Intel
import openvino

_FIRST_USE = threading.Lock()


class Network:
    """Takes a batch of BGR pictures as bytes, N x height x width x 3. Any number of threads may call it."""

    def __init__(self, path: Path) -> None:
        settings: dict[str, object] = {"NUM_STREAMS": threads(), "INFERENCE_NUM_THREADS": threads()}
        # Left to itself, OpenVINO rounds to 16 bits on some processors, and they would count differently.
        settings |= {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
        try:
            core = openvino.Core()
            self._compiled = core.compile_model(core.read_model(path.read_bytes()), "CPU", settings)
        except (OSError, RuntimeError) as error:
            raise FieldmapError(f"{path} is missing or is not an ONNX network. Train or copy it again.") from error
        self._local = threading.local()
        # OpenVINO's bindings set themselves up on first use, and deadlock if two threads get there together.
        self._has_run = False

    def __call__(self, images: Array) -> list[Array]:
        """The network's outputs, in order."""
        if self._has_run:
            return self._infer(images)
        with _FIRST_USE:
            outputs, self._has_run = self._infer(images), True
        return outputs

    def _infer(self, images: Array) -> list[Array]:
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        return list(self._local.request.infer([np.ascontiguousarray(images)], share_inputs=True).values())


def load(path: Path) -> Network:
    """The network, compiled once for each version of its file."""
    with _FIRST_USE:
        return _compile(path, path.stat().st_mtime_ns if path.exists() else 0)


@functools.lru_cache(maxsize=16)
def _compile(path: Path, modified_ns: int) -> Network:
    return Network(path)
