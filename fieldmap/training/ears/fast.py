"""The default ear network: plain 3 x 3 convolutions, which processors run near their peak in 8 bits."""

from torch import Tensor, nn
from torch.nn import functional

from fieldmap.training.backbones import Residual, conv_unit
from fieldmap.training.ears.head import box_head


class FastNet(nn.Module):
    """Gives an ear's score and box at every fourth pixel."""

    def __init__(
        self, gsd_mm: float, widths: tuple[int, ...] = (48, 80, 128), depths: tuple[int, ...] = (1, 2, 2, 1)
    ) -> None:
        super().__init__()
        fine, middle, coarse = widths

        def blocks(width: int, count: int) -> list[nn.Module]:
            return [Residual(width, width, 1) for _ in range(count)]

        self.at4 = nn.Sequential(conv_unit(3, 16, 3, 2), conv_unit(16, fine, 3, 2), *blocks(fine, depths[0]))
        self.at8 = nn.Sequential(conv_unit(fine, middle, 3, 2), *blocks(middle, depths[1]))
        self.at16 = nn.Sequential(
            conv_unit(middle, coarse, 3, 2), *blocks(coarse, depths[2]), conv_unit(coarse, middle, 1)
        )
        self.merge8 = nn.Sequential(*blocks(middle, depths[3]), conv_unit(middle, fine, 1))
        self.merge4 = conv_unit(fine, fine)
        self.head = box_head(fine, gsd_mm)

    def forward(self, pixels: Tensor) -> Tensor:
        at4 = self.at4((pixels - 114) / 58)
        at8 = self.at8(at4)
        x = self.merge8(at8 + functional.interpolate(self.at16(at8), scale_factor=2))
        return self.head(self.merge4(at4 + functional.interpolate(x, scale_factor=2)))
