"""Wheat-Net, the 48 px window classifier, and the windows that it learns from."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.crops.wheat.papers.wheatnet import WINDOW_PX, ZOOMS
from fieldmap.training.ears.papers.overlap import centres_and_sizes, corners, iou

WINDOWS_PER_PICTURE = 32
NEAR_EARS = 0.6
"""The share of windows drawn around an ear. Many miss it narrowly, and are the hard negatives."""
BACKGROUND_IOU, EAR_IOU = 0.3, 0.75
"""Between these a window is partly an ear, so that the best placed window wins the suppression."""


class WheatNet(nn.Module):
    """Gives the logits of background and ear for each 48 px window, at stride 16. The dense layers are 1 x 1."""

    def __init__(self) -> None:
        super().__init__()
        layers = _convolution(3, 32)
        for inputs, outputs in ((32, 32), (32, 64), (64, 128), (128, 128)):
            layers += [*_convolution(inputs, outputs), nn.MaxPool2d(2)]
        dense = [nn.Conv2d(128, 512, 1), nn.ReLU(), nn.Conv2d(512, 100, 1), nn.ReLU()]
        self.layers = nn.Sequential(*layers, *dense, nn.Dropout(0.5), nn.Conv2d(100, 2, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.layers((pixels - 114) / 58)


def _convolution(inputs: int, outputs: int) -> list[nn.Module]:
    """Unpadded, or a window would score differently alone and within a picture."""
    return [nn.Conv2d(inputs, outputs, 3, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def loss(network: nn.Module, images: Tensor, boxes: Tensor, real: Tensor, generator: torch.Generator) -> Tensor:
    """Cross-entropy on windows drawn from the pictures. `real` tells which of each picture's boxes are not padding."""
    windows = draw_windows(boxes, real, images.shape[-1], generator)
    best = (iou(windows[:, :, None], boxes[:, None]) * real[:, None]).amax(2).flatten()
    ear = ((best - BACKGROUND_IOU) / (EAR_IOU - BACKGROUND_IOU)).clamp(0, 1)
    logits = network(cut(images, windows)).float().flatten(1)
    return functional.cross_entropy(logits, torch.stack([1 - ear, ear], 1))


def draw_windows(boxes: Tensor, real: Tensor, size_px: int, generator: torch.Generator) -> Tensor:
    """Corners of windows such as the pyramid holds, some around ears and some anywhere."""
    shape = (len(boxes), WINDOWS_PER_PICTURE)
    uniform = torch.rand(*shape, 5, generator=generator, device=boxes.device)
    normal = torch.randn(*shape, 4, generator=generator, device=boxes.device)
    chosen = torch.multinomial(real + 1e-6, WINDOWS_PER_PICTURE, replacement=True, generator=generator)
    centres, sizes = centres_and_sizes(boxes.take_along_dim(chosen[..., None], 1))
    near = (uniform[..., 0] < NEAR_EARS) & real.gather(1, chosen)

    # 1 is the wide shape, -1 the tall one.
    form = torch.where(near, (sizes[..., 0] / sizes[..., 1]).log2() + 0.5 * normal[..., 0], 3 * uniform[..., 1] - 1.5)
    stretch = 1 + torch.stack([form > 0.5, form < -0.5], -1).float()
    least_px, most_px = float(WINDOW_PX / ZOOMS[0]), float(WINDOW_PX / ZOOMS[-1])
    fitting = (sizes / stretch).prod(-1).sqrt() * (0.25 * normal[..., 1]).exp()
    # The fine levels have the most windows.
    anyhow = least_px * (most_px / least_px) ** uniform[..., 2].square()
    sides = torch.where(near, fitting, anyhow).clamp(least_px, most_px)[..., None] * stretch
    placed = torch.where(near[..., None], centres + 0.14 * normal[..., 2:] * sizes, uniform[..., 3:] * size_px)
    return corners(placed, sides)


def cut(images: Tensor, windows: Tensor) -> Tensor:
    """Each picture's windows as 48 px squares, in one batch. The pictures are square."""
    along = (torch.arange(WINDOW_PX, device=images.device) + 0.5) / WINDOW_PX
    within = torch.stack(torch.meshgrid(along, along, indexing="xy"), -1)
    low, high = (windows[:, :, None, None] * 2 / images.shape[-1] - 1).chunk(2, -1)
    strips = functional.grid_sample(images, (low + (high - low) * within).flatten(1, 2), align_corners=False)
    return strips.permute(0, 2, 3, 1).reshape(-1, WINDOW_PX, WINDOW_PX, 3).permute(0, 3, 1, 2)
