"""DINOv2-small (Oquab et al., 2023), with 16 px patches so that its cells line up with a convolutional network's."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.training.backbones import published_weights

DINOV2 = "facebook/dinov2-small"
WIDTH, DEPTH, HEADS = 384, 12, 6
PATCH_PX = 16
MOST_PATCHES = 40
"""Along each side of a picture."""


class Block(nn.Module):
    def __init__(self, skip_chance: float) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.scale1, self.scale2 = nn.Parameter(torch.ones(WIDTH)), nn.Parameter(torch.ones(WIDTH))
        self.skip_chance = skip_chance

    def forward(self, x: Tensor) -> Tensor:
        parts = self.qkv(self.norm1(x)).chunk(3, 2)
        query, key, value = (part.reshape(x.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = x + self.mix(attended) * self._kept(self.scale1, x)
        return x + self.fc2(functional.gelu(self.fc1(self.norm2(x)))) * self._kept(self.scale2, x)

    def _kept(self, scale: Tensor, x: Tensor) -> Tensor:
        """Stochastic depth."""
        return scale * functional.dropout(x.new_ones(len(x), 1, 1), self.skip_chance) if self.training else scale


class Dinov2(nn.Module):
    """Takes normalised BGR pictures."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH_PX, PATCH_PX)
        self.places = nn.Parameter(torch.zeros(MOST_PATCHES, MOST_PATCHES, WIDTH))
        self.summary = nn.Parameter(torch.zeros(WIDTH))
        self.blocks = nn.ModuleList(Block(0.15 * number / DEPTH) for number in range(DEPTH))

    def pretrained(self) -> Self:
        """Load the published weights from Hugging Face."""
        published = {name: x.float() for name, x in published_weights(DINOV2).items()}
        kernel = published["embeddings.patch_embeddings.projection.weight"].flip(1)  # published for RGB
        places = published["embeddings.position_embeddings"][0]
        grid = functional.interpolate(places[1:].T.reshape(1, WIDTH, 37, 37), MOST_PATCHES, mode="bicubic")
        weights = {
            "patches.weight": functional.interpolate(kernel, PATCH_PX, mode="bicubic") * (14 / PATCH_PX) ** 2,
            "patches.bias": published["embeddings.patch_embeddings.projection.bias"],
            "places": grid[0].permute(1, 2, 0),
            "summary": published["embeddings.cls_token"].ravel() + places[0],
        }
        sources = {
            "qkv": [f"attention.attention.{part}" for part in ("query", "key", "value")],
            "mix": ["attention.output.dense"],
            "fc1": ["mlp.fc1"],
            "fc2": ["mlp.fc2"],
        }
        for name in self.blocks.state_dict():
            number, layer, *kind = name.split(".")
            theirs = [f"{x}.{kind[0]}" for x in sources.get(layer, [layer])] if kind else [f"layer_{layer}.lambda1"]
            weights[f"blocks.{name}"] = torch.cat([published[f"encoder.layer.{number}.{x}"] for x in theirs])
        self.load_state_dict(weights)
        return self

    def forward(self, pixels: Tensor, taps: Sequence[int]) -> list[Tensor]:
        """The normalised feature maps after the blocks in `taps`."""
        x = self.patches(pixels).permute(0, 2, 3, 1)
        count, rows, columns = x.shape[:3]
        places = self.places[:rows, :columns]
        if self.training:  # so that every place is trained, though the pictures are small
            down, right = (
                torch.arange(side, device=x.device) + torch.randint(MOST_PATCHES - side + 1, (1,), device=x.device)
                for side in (rows, columns)
            )
            places = self.places[down[:, None], right]
        x = torch.cat([self.summary.expand(count, 1, -1), (x + places).flatten(1, 2)], 1)
        maps = []
        for number, block in enumerate(self.blocks):
            x = block(x)
            if number in taps:
                patches = functional.layer_norm(x[:, 1:], (WIDTH,))
                maps.append(patches.reshape(count, rows, columns, WIDTH).permute(0, 3, 1, 2))
        return maps
