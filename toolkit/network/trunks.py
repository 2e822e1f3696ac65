"""Trunks: an aligned picture (N, 128, 128, 3), values 0-255, to features (N, `width`).

Exporters quantize a trunk's `convolutions` and nothing else.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from toolkit.domain.contract import SIZE
from toolkit.network.fixed_linear import FixedLinear
from toolkit_export.base.errors import InputError

Window = tuple[slice, slice]  # rows and columns of the aligned picture

WHOLE: Window = (slice(0, SIZE), slice(0, SIZE))
FACE: Window = (slice(28, 106), slice(31, 97))  # from the forehead to the lips

# Among the colours of skin, Lab is nearly linear in levels. The units are about the head's.
_TYPICAL_LEVELS = np.array([178, 133, 112])
_LAB_PER_LEVEL = np.array([[0.11, 0.25, 0.02], [0.41, -0.56, 0.12], [0.17, 0.34, -0.54]])
_LEVELS_TO_LAB = _LAB_PER_LEVEL / np.c_[[10, 5, 6]]


class Trunk(nn.Module):
    """What heads, training and exporters may rely on."""

    width: int
    convolutions: nn.Sequential
    of_colour = 0  # how many of the last features read the skin's own colour
    window = WHOLE  # all that the trunk looks at, and so all that augmentation has to draw

    def forward(self, image: Tensor) -> Tensor:
        return self.read(image if self.window == WHOLE else image[:, *self.window])

    def read(self, pixels: Tensor) -> Tensor:
        """The features, given only the window's pixels."""
        raise NotImplementedError


def stage(
    inputs: int, outputs: int, kernel: int | tuple[int, int], stride: int, padding: int = 0
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU6())


def _face_convolutions(widest: int, features: int) -> nn.Sequential:
    """From the pixels of `FACE` to one row of features."""
    return nn.Sequential(
        stage(3, 16, kernel=3, stride=3),  # 26 x 22
        stage(16, 32, kernel=2, stride=2),  # 13 x 11
        stage(32, 32, kernel=3, stride=1),  # 11 x 9
        stage(32, widest, kernel=3, stride=2),  # 5 x 4
        stage(widest, features, kernel=(5, 4), stride=1),  # 1 x 1
    )


def _pooled(maps: Tensor, kernel: tuple[int, int], stride: tuple[int, int]) -> Tensor:
    """Average pooling with the channels last."""
    return functional.avg_pool2d(maps.permute(0, 3, 1, 2), kernel, stride).permute(0, 2, 3, 1)


class EvidenceTrunk(Trunk):
    """Weighs the skin's own colour against what the rest of the face suggests.

    Five convolutions read the face divided by the skin's colour. They say which patches of the
    forehead and cheeks are bare skin, what colour to expect there, and how far to trust the light.
    """

    window = FACE
    CONTRAST, JUDGEMENT = 40, 16  # features of each kind
    ACROSS = 11  # patches in each of the two rows, 8 pixels high and 6 wide
    of_colour = JUDGEMENT + 3
    width = CONTRAST + of_colour

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = _face_convolutions(widest=32, features=self.CONTRAST)
        inner = np.zeros((2, self.ACROSS))
        inner[0, 3:8] = inner[1, 1:10] = 1
        # 1 for a channel of level 112. The offset keeps a channel that is black from being noise.
        self.level = FixedLinear(np.kron(inner.ravel() / inner.sum(), np.eye(3)) / 124, 12 / 124)
        # The skin lands at 2, and what is three times as bright is cut off.
        self.along_row = FixedLinear(np.tile(np.eye(3), (6 * self.ACROSS, 1)) / 56)
        self.bare = nn.Linear(self.CONTRAST, inner.size)
        self.as_lab = FixedLinear(_LEVELS_TO_LAB * inner.size, -_LEVELS_TO_LAB @ _TYPICAL_LEVELS)
        self.expected = nn.Linear(self.CONTRAST, 3)
        self.judgement = nn.Linear(self.CONTRAST + 6, self.JUDGEMENT)
        self.trust = nn.Linear(self.JUDGEMENT, 3)
        with torch.no_grad():
            self.bare.weight.mul_(0.1)
            self.bare.bias.copy_(torch.tensor(3 * inner.ravel()))
            self.expected.weight.mul_(0.1)

    def read(self, pixels: Tensor) -> Tensor:
        in_float32 = partial(torch.autocast, pixels.device.type, enabled=False)
        with in_float32():
            strips = torch.cat([pixels[:, 1:9], pixels[:, 41:49]], dim=1)
            # Whole rows at a time, here and for the gains: runtimes are slow on three channels.
            rows = _pooled(strips.flatten(2).unsqueeze(2), (8, 1), (8, 1))
            patches = _pooled(rows.reshape(-1, 2 * self.ACROSS, 6, 3), (1, 6), (1, 6))
            gains = self.along_row(torch.exp(-torch.log(self.level(patches.flatten(1)))))
        contrast = functional.relu6(pixels * gains.reshape(-1, 1, 6 * self.ACROSS, 3))
        features = self.convolutions(contrast.permute(0, 3, 1, 2)).flatten(1).float()
        with in_float32():
            weights = self.bare(features).softmax(1).reshape(-1, 2 * self.ACROSS, 1, 1)
            seen = self.as_lab(_pooled(patches * weights, (2 * self.ACROSS, 1), (1, 1)).flatten(1))
            surprise = seen - self.expected(features)
            judgement = self.judgement(torch.cat([features, seen, surprise.abs()], dim=1)).relu()
            evidence = self.trust(judgement).sigmoid() * surprise
        return torch.cat([features, judgement, evidence], dim=1)


class ContrastTrunk(Trunk):
    """Five convolutions on the face from the forehead to the lips, divided by its brightness.

    After the division, a change of exposure changes nothing, and skin shows as its contrast with
    the eyes, brows and mouth. The logarithm of the brightness is the last feature, for the head to
    use as far as it deserves.
    """

    width, of_colour = 41, 1
    window = FACE

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = _face_convolutions(widest=48, features=self.width - 1)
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
            stage(3, 24, kernel=4, stride=4),  # 32 x 32
            stage(24, 32, kernel=3, stride=2),  # 15 x 15
            stage(32, 40, kernel=3, stride=1),  # 13 x 13
            stage(40, 48, kernel=3, stride=2),  # 6 x 6
            stage(48, 64, kernel=3, stride=1),  # 4 x 4
            stage(64, self.width, kernel=4, stride=1),  # 1 x 1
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
    "evidence": EvidenceTrunk,
    "contrast": ContrastTrunk,
    "mobile": MobileTrunk,
    "resnet16": ResNet16,
}


def build_trunk(name: str) -> Trunk:
    """A freshly initialised trunk of that name."""
    if name not in TRUNKS:
        raise InputError(f"There is no trunk called {name!r}. Choose from: {', '.join(TRUNKS)}.")
    return TRUNKS[name]()
