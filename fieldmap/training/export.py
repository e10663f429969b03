"""From a trained torch network to the ONNX file that fieldmap runs."""

import contextlib
import copy
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from fieldmap.core.arrays import Array


class _FromBytes(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images.permute(0, 3, 1, 2).float())


def export(
    network: nn.Module,
    path: Path,
    examples: Sequence[Array],
    *,
    any_size: bool = False,
    quantise: bool = True,
    keep_float: Sequence[str] = (),
    transformer: bool = False,
) -> None:
    """Write the network so that it takes BGR bytes, N x height x width x 3.

    `examples` are batches like that; they set the ranges of an 8-bit network. Layers whose ONNX names match a
    pattern in `keep_float` are not quantised. A `transformer` has a few huge activations, which are first evened out.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    axes = {0: "batch"} | ({1: "height", 2: "width"} if any_size else {})
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _FromBytes(copy.deepcopy(network).cpu()).eval(),
            (torch.from_numpy(examples[0]),),
            path,
            input_names=["images"],
            dynamic_axes={"images": axes},
            opset_version=17,
            dynamo=False,
        )
    if quantise:
        with contextlib.redirect_stdout(sys.stderr):  # NNCF's progress is no result
            onnx.save(_quantised(onnx.load(path), examples, keep_float, transformer), path)


def _quantised(
    model: onnx.ModelProto, examples: Sequence[Array], keep_float: Sequence[str], transformer: bool
) -> onnx.ModelProto:
    import nncf

    return nncf.quantize(
        model,
        nncf.Dataset([{"images": batch} for batch in examples]),
        subset_size=len(examples),
        model_type=nncf.ModelType.TRANSFORMER if transformer else None,
        ignored_scope=nncf.Scope(patterns=list(keep_float)),
        # Seven-bit weights cannot overflow on processors without VNNI, so every laptop gives the same counts.
        advanced_parameters=nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE),
    )
