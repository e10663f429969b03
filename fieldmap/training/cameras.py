"""What light, lenses and sensors do to a batch of pictures, done on the training device.

A batch is N x 3 x height x width, BGR, in 0-255.
"""

import functools

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fieldmap.core.arrays import Array
from fieldmap.training.loop import device, full_precision, on_device

TO_LUMA_CHROMA = np.array([[0.114, 0.587, 0.299], [0.5, -0.331, -0.169], [-0.081, -0.419, 0.5]])
CAMERAS_PER_BATCH = 4


def generator_from(rng: np.random.Generator) -> torch.Generator:
    """For drawing large random tensors on the training device."""
    return torch.Generator(device()).manual_seed(int(rng.integers(2**62)))


@full_precision
def recolour(images: Tensor, rng: np.random.Generator, strength: float = 1.0) -> Tensor:
    """Another hue, saturation, exposure, contrast, white balance and unevenness of light for each picture."""
    count = len(images)
    amount = strength * rng.uniform(0, 1.3, (count, 1, 1, 1))

    def drawn(sd: float, *shape: int) -> Array:
        return amount * rng.normal(0, sd, (count, *(shape or (1, 1, 1))))

    grey, around = np.full((3, 3), 1 / 3), np.cross(np.eye(3), np.ones(3)) / np.sqrt(3)
    hue = drawn(0.3)
    mix = grey + np.exp(drawn(0.35)) * (np.cos(hue) * (np.eye(3) - grey) + np.sin(hue) * around)
    light = on_device(np.exp(drawn(0.2) + drawn(0.06, 3, 1, 1) + drawn(0.12, 1, 4, 4)))
    haze = on_device(abs(drawn(0.07)))
    images = _mixed(images, on_device(mix[:, 0] / 255)).clamp_(1e-4, 1).pow_(on_device(np.exp(drawn(0.27) - 0.03)))
    images *= functional.interpolate(light * (1 - haze) * 255, images.shape[2:], mode="bilinear")
    return images.add_(255 * haze).clamp_(0, 255)


@full_precision
def rephotograph(images: Tensor, rng: np.random.Generator, coarsest: float = 1.9) -> Tensor:
    """The pictures as some cameras record them, whose pixels are up to `coarsest` times as large."""
    return torch.cat([_one_camera(part, rng, coarsest) for part in images.chunk(CAMERAS_PER_BATCH)]).clamp_(0, 255)


def _one_camera(images: Tensor, rng: np.random.Generator, coarsest: float) -> Tensor:
    size = images.shape[2:]
    if rng.random() < 0.4:
        images = _filtered(images, rng)
    if rng.random() < 0.35:
        sensor = [round(side / factor) for factor in [coarsest ** (rng.random() ** 1.5)] for side in size]
        images = functional.interpolate(images, sensor, mode="bilinear", antialias=bool(rng.random() < 0.7))
    if rng.random() < 0.2:
        noise = torch.randn(images.shape, generator=generator_from(rng), device=images.device)
        images = torch.addcmul(images, noise, on_device(rng.uniform(1, 7, (len(images), 1, 1, 1))))
    if rng.random() < 0.4:
        images = _compressed(images, on_device(rng.uniform(0.08, 1, len(images)) ** 1.5))
    return images if images.shape[2:] == size else functional.interpolate(images, size, mode="bilinear")


def _filtered(images: Tensor, rng: np.random.Generator) -> Tensor:
    """Each picture softened, smeared along a line, or sharpened."""
    count = len(images)
    kind, angle = rng.random((count, 1, 1)), rng.uniform(0, np.pi, (count, 1, 1))
    across = np.where(kind < 0.35, 0.35, rng.uniform(0.35, 0.85, kind.shape))
    along = np.where(kind < 0.35, rng.uniform(0.5, 1.5, kind.shape), across)
    y, x = np.mgrid[-3:4, -3:4]
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    kernels = np.exp(-0.5 * ((u / along) ** 2 + (v / across) ** 2))
    kernels /= kernels.sum((1, 2), keepdims=True)
    kernels = np.where(kind > 0.7, 1.8 * ((x == 0) & (y == 0)) - 0.8 * kernels, kernels)
    padded = functional.pad(images.contiguous(), (3, 3, 3, 3), "replicate").transpose(0, 1).contiguous()
    return functional.conv2d(padded, on_device(kernels[:, None]), groups=count).transpose(0, 1)


def _compressed(images: Tensor, harshness: Tensor) -> Tensor:
    """What JPEG loses: half the colour resolution, and fine cosines. A harshness of 1 is about quality 50."""
    height, width = images.shape[2:]
    to_planes, from_planes, cosines, steps = _jpeg_tables()
    planes = _mixed(functional.pad(images, (0, -width % 16, 0, -height % 16), "replicate"), to_planes)

    def rounded(part: Tensor, step: Tensor) -> Tensor:
        blocks = functional.pixel_unshuffle(part, 8).unflatten(1, (-1, 64)).movedim(2, -1)
        step = (step * harshness.view(-1, 1, 1, 1, 1)).clamp(min=1)
        blocks = (blocks @ cosines.T / step).round_().mul_(step) @ cosines
        return functional.pixel_shuffle(blocks.movedim(-1, 2).flatten(1, 2), 8)

    chroma = rounded(functional.avg_pool2d(planes[:, 1:], 2), 1.4 * steps)
    planes = torch.cat([rounded(planes[:, :1], steps), functional.interpolate(chroma, scale_factor=2)], 1)
    return _mixed(planes, from_planes)[:, :, :height, :width]


@functools.cache
def _jpeg_tables() -> tuple[Tensor, ...]:
    at = np.arange(8)
    line = np.cos(np.outer(at, at + 0.5) * np.pi / 8) * np.where(at, 0.5, 8**-0.5)[:, None]
    steps = (11 + 1.1 * np.add.outer(at, at) ** 1.9).clip(max=105).ravel()
    return tuple(map(on_device, (TO_LUMA_CHROMA, np.linalg.inv(TO_LUMA_CHROMA), np.kron(line, line), steps)))


def _mixed(images: Tensor, matrix: Tensor) -> Tensor:
    """Channels combined by one 3 x 3 matrix, or by one for each picture."""
    columns = matrix.view(-1, 3, 3, 1, 1).unbind(2)
    mixed = images[:, :1] * columns[0]
    return mixed.addcmul_(images[:, 1:2], columns[1]).addcmul_(images[:, 2:], columns[2])
