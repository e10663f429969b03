"""The training loop that every network shares: schedule, weight averaging, checkpoints."""

import copy
import logging
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

log = logging.getLogger(__name__)
Net = TypeVar("Net", bound=nn.Module)
CHECKPOINT_EVERY = 100


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def as_input(images: NDArray[np.uint8] | Sequence[NDArray[np.uint8]]) -> Tensor:
    """A batch of BGR pictures as networks take it: NCHW floats in 0-255, channels last in memory."""
    return torch.from_numpy(np.stack(list(images))).to(device()).permute(0, 3, 1, 2).float()


def fit(
    network: Net,
    loss: Callable[[Net, np.random.Generator], Tensor],
    steps: int,
    checkpoint: Path,
    *,
    rate: float = 1e-3,
    final_rate: float = 0.02,
    weight_decay: float = 0.05,
    seed: int = 0,
) -> Net:
    """Train with AdamW and return the running average of the weights.

    `loss` draws one batch with the generator that it is given, so a resumed run sees the same batches.
    Training resumes from `checkpoint` if that exists. The rate falls to `final_rate` of its peak.
    """
    network.to(device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    average = copy.deepcopy(network).eval()
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": weight_decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, rate, fused=True)
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {"network": network, "average": average, "adam": optimiser}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device(), weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        done = saved["step"]

    losses, started = [], time.monotonic()
    for step in range(done + 1, steps + 1):
        decay = final_rate + (1 - final_rate) * (1 + math.cos(math.pi * step / steps)) / 2
        for group in optimiser.param_groups:
            group["lr"] = rate * decay * min(1, step / min(100, steps / 10))
        with torch.autocast(device().type, torch.bfloat16, enabled=_has_fast_bfloat16()):
            value = loss(network, np.random.default_rng([seed, step]))
        optimiser.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimiser.step()
        _follow(average, network, max(0.004, 8 / (step + 8)))
        losses.append(value.item())
        if step % CHECKPOINT_EVERY == 0 or step == steps:
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step} | {name: part.state_dict() for name, part in parts.items()}, partial)
            partial.replace(checkpoint)
            log.info("step %d of %d, loss %.3f, %.0f s", step, steps, np.mean(losses), time.monotonic() - started)
            losses.clear()
    return average


def _has_fast_bfloat16() -> bool:
    return torch.cuda.is_bf16_supported() if torch.cuda.is_available() else torch.cpu._is_avx512_bf16_supported()


@torch.no_grad()
def _follow(average: nn.Module, network: nn.Module, weight: float) -> None:
    for kept, current in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
        if kept.is_floating_point():
            kept.lerp_(current, weight)
