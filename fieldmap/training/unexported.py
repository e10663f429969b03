"""A torch network in a model's place, so that it is scored by the code that will run it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn

from fieldmap.core.arrays import Array
from fieldmap.models.model import Model
from fieldmap.training.loop import as_input, device, mixed_precision


class Unexported(Model):
    module: nn.Module

    def __init__(self, network: nn.Module, card: dict[str, Any]) -> None:
        vars(self).update(folder=Path(), card=card, module=network.to(device()).eval())

    def network(self, name: str = "network") -> Callable[[Array], list[Array]]:
        return self._infer

    def _infer(self, images: Array) -> list[Array]:
        with torch.no_grad(), mixed_precision():
            outputs = self.module(as_input(images))
        return [output.float().cpu().numpy() for output in ([outputs] if torch.is_tensor(outputs) else outputs)]
