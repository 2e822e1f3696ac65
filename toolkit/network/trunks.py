"""Trunks: an aligned picture (N, 128, 128, 3), values 0-255, to features (N, `width`).

Exporters quantize a trunk's `convolutions` and nothing else.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from export.base.errors import InputError
from toolkit.domain.contract import SIZE
from toolkit.network.fixed_linear import FixedLinear

Window = tuple[slice, slice]  # rows and columns of the aligned picture

WHOLE: Window = (slice(0, SIZE), slice(0, SIZE))


class Trunk(nn.Module):
    """What heads, training and exporters may rely on."""

    width: int
    convolutions: nn.Sequential
    window = WHOLE  # all that the trunk looks at, and so all that augmentation has to draw

    def forward(self, image: Tensor) -> Tensor:
        return self.read(image if self.window == WHOLE else image[:, *self.window])

    def read(self, pixels: Tensor) -> Tensor:
        """The features, given only the window's pixels."""
        raise NotImplementedError


def _stage(inputs: int, outputs: int, kernel: int | tuple[int, int], stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, bias=False), nn.BatchNorm2d(outputs), nn.ReLU6()
    )


class ContrastTrunk(Trunk):
    """Five convolutions on the face from the forehead to the lips, divided by its brightness.

    After the division, a change of exposure changes nothing, and skin shows as its contrast with
    the eyes, brows and mouth. The logarithm of the brightness is the last feature, for the head to
    use as far as it deserves.
    """

    width = 41
    window = (slice(28, 106), slice(31, 97))

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            _stage(3, 16, kernel=3, stride=3),  # 26 x 22
            _stage(16, 32, kernel=2, stride=2),  # 13 x 11
            _stage(32, 32, kernel=3, stride=1),  # 11 x 9
            _stage(32, 48, kernel=3, stride=2),  # 5 x 4
            _stage(48, self.width - 1, kernel=(5, 4), stride=1),  # 1 x 1
        )
        # 1 for cheeks of level 120. The offset keeps the logarithm of a black picture finite.
        self.brightness = FixedLinear([1 / (16 * 124)] * 16, 4 / 124)

    def read(self, pixels: Tensor) -> Tensor:
        # Sixteen short sums, because half precision cannot hold the sum of all the cheeks' values.
        cheeks = pixels[:, 34:50, 9:57].reshape(-1, 16, 9, 16).permute(0, 3, 1, 2)
        with torch.autocast(pixels.device.type, enabled=False):
            level = torch.log(self.brightness(functional.avg_pool2d(cheeks, (16, 9)).flatten(1)))
        # The cheeks land at 2, and what is three times as bright is cut off.
        contrast = functional.relu6(pixels * (torch.exp(-level) / 62).reshape(-1, 1, 1, 1))
        features = self.convolutions(contrast.permute(0, 3, 1, 2)).flatten(1)
        return torch.cat([features, level], dim=1)


class MobileTrunk(Trunk):
    """Six unpadded convolutions, the last of which spans the whole face.

    Pixels enter as they are: 0-255 is already int8's grid, and the first batch norm, which
    converters fold into the weights, does the normalising. ReLU6 bounds every later range.
    """

    width = 48

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            _stage(3, 24, kernel=4, stride=4),  # 32 x 32
            _stage(24, 32, kernel=3, stride=2),  # 15 x 15
            _stage(32, 40, kernel=3, stride=1),  # 13 x 13
            _stage(40, 48, kernel=3, stride=2),  # 6 x 6
            _stage(48, 64, kernel=3, stride=1),  # 4 x 4
            _stage(64, self.width, kernel=4, stride=1),  # 1 x 1
        )

    def read(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.convolutions(pixels.permute(0, 3, 1, 2))
        return features.flatten(1)


class _ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        # Pooling does the striding: LiteRT's GPU accelerator miscomputes an int8 1x1
        # convolution of stride 2.
        self.shortcut = (
            nn.Sequential(
                nn.AvgPool2d(stride),
                nn.Conv2d(inputs, outputs, 1, bias=False),
                nn.BatchNorm2d(outputs),
            )
            if stride > 1
            else nn.Identity()
        )

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(self.residual(maps) + self.shortcut(maps))


class ResNet16(Trunk):
    """The paper's style of trunk: a stem, then two residual blocks at each of four widths."""

    width = 128

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            nn.Conv2d(3, 16, 3, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(16),
            nn.ReLU(),
            nn.MaxPool2d(2),  # 32 x 32
            _ResidualBlock(16, 16, stride=1),
            _ResidualBlock(16, 16, stride=1),
        )
        for channels in (32, 64, self.width):
            self.convolutions.append(_ResidualBlock(channels // 2, channels, stride=2))
            self.convolutions.append(_ResidualBlock(channels, channels, stride=1))

    def read(self, pixels: Tensor) -> Tensor:
        maps = self.convolutions(pixels.permute(0, 3, 1, 2) / 127.5 - 1)
        return functional.avg_pool2d(maps, 4).flatten(1)


TRUNKS: dict[str, type[Trunk]] = {
    "contrast": ContrastTrunk,
    "mobile": MobileTrunk,
    "resnet16": ResNet16,
}


def build_trunk(name: str) -> Trunk:
    """A freshly initialised trunk of that name."""
    if name not in TRUNKS:
        raise InputError(f"There is no trunk called {name!r}. Choose from: {', '.join(TRUNKS)}.")
    return TRUNKS[name]()
