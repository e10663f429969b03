"""From an exported ONNX file back to a torch network, so that fine-tuning needs no second copy of the weights."""

import itertools
from pathlib import Path

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from torch import nn

from fieldmap.core.errors import FieldmapError
from fieldmap.training.loop import Net


def recover(network: Net, path: Path) -> Net:
    """The network that was exported to `path`, to within the rounding of its weights.

    Export folds each batch normalisation into its convolution. It stays folded, which also keeps a few small batches
    from one farm from shifting its statistics.
    """
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.BatchNorm2d):
            network.set_submodule(name, nn.Identity())
    layers = {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Conv2d | nn.Linear)}
    try:
        saved = _weights(onnx.load(path).graph)
    except (OSError, DecodeError):
        saved = {}
    if {name: weight.shape for name, (weight, _) in saved.items()} != {n: x.weight.shape for n, x in layers.items()}:
        raise FieldmapError(f"{path} is missing, or is not a network that fieldmap trained. Copy the model again.")
    for name, layer in layers.items():
        layer.weight, layer.bias = map(nn.Parameter, saved[name])
    return network


def _weights(graph: onnx.GraphProto) -> dict[str, list[torch.Tensor]]:
    """Each layer's weight and bias, by its module's name."""
    values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    layers = {}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            steps, scale, zero = (values[name].astype(np.float32) for name in node.input)
            each_output = (-1, *[1] * (steps.ndim - 1))
            values[node.output[0]] = (steps - zero.reshape(each_output)) * scale.reshape(each_output)
        elif node.op_type == "Identity" and node.input[0] in values:  # equal tensors are stored once
            values[node.output[0]] = values[node.input[0]]
        elif node.op_type in ("Conv", "Gemm"):
            layers[_module_of(node.name)] = [torch.tensor(values[name]) for name in node.input[1:]]
    return layers


def _module_of(node: str) -> str:
    """/network/up/up.0/up.0.0/Conv is up.0.0: a numbered module repeats the name of what holds it."""
    scopes = itertools.pairwise(node.split("/")[2:])
    return ".".join(scope for scope, inner in scopes if not inner.startswith(f"{scope}."))
