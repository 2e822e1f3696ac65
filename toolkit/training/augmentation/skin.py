"""Which pixels are skin, so that only those get shine and deeper shade."""

import torch
from torch import Tensor


def skin_share(against_skin: Tensor, parts: Tensor) -> tuple[Tensor, Tensor]:
    """How much of each pixel is skin, 0-1, and the logarithm of its brightness against the skin's.

    `against_skin` holds the logarithms of linear light over the skin's, and `parts` is
    `Anatomy.parts` at the same pixels. The limits are drawn anew for each picture: a network
    would learn the outline of one fixed mask, and read that in place of the colour.
    """
    red, green, blue = against_skin.unbind(1)
    eyes, mouth, inner = parts
    chance = torch.rand(7, len(red), 1, device=red.device)
    brightness = 0.3 * red + 0.6 * green + 0.1 * blue
    paleness = 0.5 * (green + blue) - red  # 0 on skin, and about 0.5 on anything grey

    white = _ramp(5 * (paleness - (0.03 + 0.15 * chance[0]))) * _ramp(brightness + 2)
    dark = _ramp(-(0.9 + 0.9 * chance[1]) - brightness)
    alike = _ramp(4 * (0.45 + 0.35 * chance[2] - paleness.abs())) * (1 - dark)
    skin = torch.maximum(inner * (1 - 0.7 * chance[3] * dark), alike * _ramp(4 * chance[4] - 0.3))
    in_eyes = eyes * torch.maximum(torch.maximum(white, dark), _ramp(2 * chance[5] - 0.6))
    teeth = mouth * torch.maximum(white, _ramp(2 * chance[6] - 1.2))
    return skin * (1 - in_eyes) * (1 - teeth), brightness


def _ramp(values: Tensor) -> Tensor:
    return values.clamp_(0, 1)
