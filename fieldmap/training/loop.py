"""The training loop that every network shares: schedule, weight averaging, checkpoints."""

import copy
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ParamSpec, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

log = logging.getLogger(__name__)
Net = TypeVar("Net", bound=nn.Module)
Given = ParamSpec("Given")
Result = TypeVar("Result")
CHECKPOINT_EVERY_S = 30


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def on_device(values: ArrayLike) -> Tensor:
    """As floats, without waiting for the device to finish its work."""
    return torch.from_numpy(np.ascontiguousarray(values, np.float32)).to(device(), non_blocking=True)


def as_input(images: NDArray[np.uint8] | Sequence[NDArray[np.uint8]]) -> Tensor:
    """A batch of BGR pictures as networks take it: NCHW floats in 0-255, channels last in memory."""
    return torch.from_numpy(np.stack(list(images))).to(device()).permute(0, 3, 1, 2).float()


def as_bytes(images: Tensor) -> NDArray[np.uint8]:
    """The reverse of `as_input`."""
    return images.round().byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


def has_bfloat16() -> bool:
    """Without it, torch imitates 16-bit arithmetic at a tenth of the speed."""
    return torch.cuda.is_bf16_supported() if torch.cuda.is_available() else torch.cpu._is_avx512_bf16_supported()


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=has_bfloat16())


def full_precision(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """For work on pixel positions and values, which 16 bits would round."""
    return torch.autocast(device().type, enabled=False)(function)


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
    minutes: float | None = None,
    pace: Callable[[str], float] = lambda name: 1.0,
    muon: bool = False,
) -> Net:
    """Train with AdamW and return the running average of the weights.

    `loss` draws one batch with the generator that it is given, so a resumed run sees the same batches.
    Training resumes from `checkpoint` if that exists. The rate falls to `final_rate` of its peak by the last step, or
    after `minutes` if that is sooner. `pace` scales the rate of a parameter, given its name. With `muon`, the wide
    convolutions take Muon's orthogonal steps, which teach a network that starts from nothing faster. Torch works
    those out in 16 bits, so a device without them keeps to AdamW.
    """
    network.to(device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    average = copy.deepcopy(network).eval()
    alike, kernels = defaultdict(list), []
    for name, parameter in network.named_parameters():
        if muon and has_bfloat16() and parameter.ndim == 4 and min(parameter.shape[:2]) >= 16:
            kernels.append(parameter)
        else:
            alike[pace(name), weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    groups = [{"params": some, "pace": key[0], "weight_decay": key[1]} for key, some in alike.items()]
    optimisers: dict[str, torch.optim.Optimizer] = {"adam": torch.optim.AdamW(groups, rate, fused=True)}
    matrices = [_as_matrix(kernel.detach()) for kernel in kernels]
    if matrices:
        optimisers["muon"] = torch.optim.Muon(matrices, rate, weight_decay, adjust_lr_fn="match_rms_adamw")
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {"network": network, "average": average, **optimisers}
    step, spent_s = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device(), weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        step, spent_s = saved["step"], saved["seconds"]

    def progress() -> float:
        return min(1, max(step / steps, spent_s / 60 / minutes if minutes else 0))

    kept, current = ([x for x in net.state_dict().values() if x.is_floating_point()] for net in (average, network))
    losses, started, saved_at_s = [], time.monotonic() - spent_s, spent_s
    while progress() < 1:
        step += 1
        decay = final_rate + (1 - final_rate) * (1 + math.cos(math.pi * progress())) / 2
        with mixed_precision():
            value = loss(network, np.random.default_rng([seed, step]))
        network.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10)
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for optimiser in optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = rate * group.get("pace", 1) * decay * min(1, step / min(100, steps / 10))
            optimiser.step()
        torch._foreach_lerp_(kept, current, max(0.002, 8 / (step + 8)))
        losses.append(value.detach())
        spent_s = time.monotonic() - started
        if spent_s > saved_at_s + CHECKPOINT_EVERY_S or progress() == 1:
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            partial, state = checkpoint.with_suffix(".partial"), {name: x.state_dict() for name, x in parts.items()}
            torch.save({"step": step, "seconds": spent_s} | state, partial)
            partial.replace(checkpoint)
            log.info("step %d of %d, loss %.3f, %.0f s", step, steps, torch.stack(losses).float().mean(), spent_s)
            losses, saved_at_s = [], spent_s
    return average


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view of the same memory, since torch's Muon takes only matrices."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def steps_done(checkpoint: Path) -> int:
    return torch.load(checkpoint, map_location="cpu", weights_only=True, mmap=True)["step"]
