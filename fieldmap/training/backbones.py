"""ImageNet backbones, laid out so that the published weights load by name."""

from typing import Self

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from fieldmap.core.errors import FieldmapError

RESNET18 = "timm/resnet18.a1_in1k"


def published_weights(name: str) -> dict[str, Tensor]:
    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise FieldmapError(
            f"Training from the start needs the weights {name} from huggingface.co, which could not be reached. "
            "Connect once, or fine-tune with --model default."
        ) from error


def conv_unit(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    """Convolution, batch normalisation and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(self.bn2(self.conv2(torch.relu_(self.bn1(self.conv1(x))))) + self.downsample(x))


class ResNet18(nn.Module):
    """The first `stages` of ResNet-18. Takes BGR values in 0-255; gives maps at strides 4, 8, 16 and 32."""

    def __init__(self, stages: int = 4) -> None:
        super().__init__()
        self.widths = [64, 128, 256, 512][:stages]
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        for number, (inputs, width) in enumerate(zip([64, *self.widths], self.widths, strict=False), 1):
            stage = nn.Sequential(Residual(inputs, width, 1 if number == 1 else 2), Residual(width, width, 1))
            self.add_module(f"layer{number}", stage)

    def pretrained(self) -> Self:
        """Load the ImageNet weights from Hugging Face."""
        weights = published_weights(RESNET18)
        weights["conv1.weight"] = weights["conv1.weight"].flip(1)  # published for RGB
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        return self

    def forward(self, pixels: Tensor) -> list[Tensor]:
        x = torch.max_pool2d(torch.relu_(self.bn1(self.conv1((pixels - 114) / 58))), 3, 2, 1)
        maps = []
        for number in range(1, len(self.widths) + 1):
            x = self.get_submodule(f"layer{number}")(x)
            maps.append(x)
        return maps
