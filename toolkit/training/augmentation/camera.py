"""Random lights and cameras, from a good phone to a harsh webcam, a batch at a time.

`mislit` decides what colour the skin is shown in. A `Camera` decides how all else looks beside it.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from toolkit.simulator.camera import LUMINANCE

# sRGB's curve without its straight foot, so that black too has a logarithm.
_GAMMA, _FOOT = 2.4, 14.0
_USUAL_LEVEL = 0.2  # the skin's linear luminance in a well-exposed photo
_CLIPPING_SENSORS = 0.35  # their share
_EXPOSURE, _WARMTH = 0.8, 0.22  # standard deviations of logarithms
# One standard deviation of exposure, warmth and tint in the worst light, as logarithms of gains.
_WORST_LIGHT = ((1.5, 1.5, 1.5), (0.65, -0.08, -1.0), (-0.15, 0.06, -0.15))
_WORST_SATURATION = 0.6
_RARITY = 4  # half of all light is a sixteenth as bad as the worst, or better


def log_light(levels: Tensor) -> Tensor:
    """The logarithm of linear light, from levels of 0 to 255."""
    return (levels + _FOOT).div_(255 + _FOOT).log_().mul_(_GAMMA)


@dataclass(frozen=True)
class Camera:
    """One light and camera for each picture. Shapes broadcast against (n, 3, pixels)."""

    level: Tensor  # the logarithm of the luminance that the skin is exposed to
    cast: Tensor  # logarithms of gains that leave the luminance alone
    shading: Tensor  # (n, k), the weights of `Anatomy.shading`
    hardness: Tensor  # how far the skin's own light and shade is deepened
    gloss: Tensor
    ceiling: Tensor  # where each channel of the sensor clips
    matrix: Tensor  # (n, 3, 3)
    black: Tensor  # flare above zero, crushed shadows below
    shoulder: Tensor  # how softly highlights roll off
    contrast: Tensor  # the tone curve's exponent


def random_cameras(count: int, shadings: int, device: torch.device) -> Camera:
    def uniform(*shape: int) -> Tensor:
        return torch.rand(count, *shape, device=device)

    harshness = 0.3 + 1.2 * uniform(1, 1)

    def normal(sigma: float, *shape: int) -> Tensor:
        return sigma * harshness * torch.randn(count, *(shape or (1, 1)), device=device)

    def column(*values: float) -> Tensor:
        return torch.tensor(values, device=device)[:, None]

    luminance, identity = column(*LUMINANCE.tolist()), torch.eye(3, device=device)
    level = math.log(_USUAL_LEVEL) + normal(_EXPOSURE).clamp(-2.6, 1.5)
    cast = normal(_WARMTH) * column(1, 0, -1.4) + normal(0.3 * _WARMTH) * column(-0.5, 1, -0.5)
    saturation = (normal(0.4) - 0.15).exp()
    crosstalk = normal(0.04, 3, 3) @ (identity - 1 / 3)
    # Red clips before the colour matrix does its work, which turns bright skin cyan.
    ceiling = torch.exp(-uniform(3, 1) * column(1, 0.3, 0.3))
    black = normal(0.09) + normal(0.045, 3, 1) - 0.027 * harshness
    return Camera(
        level=level,
        cast=cast - luminance.T @ cast,
        shading=normal(1, 1, shadings)[:, 0],
        hardness=normal(0.12),
        gloss=0.25 * (harshness * uniform(1, 1)) ** 2,
        ceiling=torch.where(uniform(1, 1) < _CLIPPING_SENSORS, ceiling, math.inf),
        matrix=saturation * identity + (1 - saturation) * luminance.T + crosstalk,
        black=black * level.exp().clamp(max=_USUAL_LEVEL),
        shoulder=uniform(1, 1),
        contrast=normal(0.18).exp(),
    )


def mislit(skin: Tensor) -> Tensor:
    """Colours (n, 3, 1), as `log_light`, in light that errs mostly a little and sometimes a lot.

    Errors that were always wide would teach a network that colour is noise, and narrow ones would
    make it a light meter. Exposure and colour go wrong together, so a cast warns of both.
    """
    badness = torch.rand(len(skin), 1, 1, device=skin.device) ** _RARITY
    errors = badness * torch.randn(len(skin), 4, 1, device=skin.device)
    lit = skin + torch.tensor(_WORST_LIGHT, device=skin.device).T @ errors[:, :3]
    grey = torch.tensor(LUMINANCE[None], device=skin.device) @ lit
    return torch.lerp(grey, lit, (_WORST_SATURATION * errors[:, 3:]).exp()).clamp_(-5.5, -0.1)


def develop(scene: Tensor, skin: Tensor, shown: Tensor, camera: Camera) -> Tensor:
    """Linear light to levels of about 0 to 255, in which the colour `skin` comes out as `shown`.

    `skin` has a luminance of 1, and `shown` is a `log_light`.
    """
    picture, own = (_toned(light, camera) for light in (scene, skin))
    return picture.add_(shown - own).div_(_GAMMA).exp_().mul_(255 + _FOOT).sub_(_FOOT)


def _toned(scene: Tensor, camera: Camera) -> Tensor:
    raw = torch.minimum(scene * (camera.level + camera.cast).exp(), camera.ceiling)
    light = torch.baddbmm(camera.black, camera.matrix, raw).clamp_(min=1e-4)
    light = (light / (light * camera.shoulder).add_(1)).mul_(1 + 0.3 * camera.shoulder)
    # The small lift keeps a channel that was crushed to black from being raised without limit.
    return light.clamp_(max=1).add_(0.03 * camera.level.exp()).log_().mul_(camera.contrast)
