"""Things that people wear on their faces, which say nothing about the skin beneath."""

import torch
from torch import Tensor

from toolkit.simulator.canvas import EYES_X, EYES_Y, MIDDLE
from toolkit.training.augmentation.anatomy import Anatomy

COVERED_SHARE = 0.08  # of the views, for each cover


def wear_covers(scene: Tensor, face: Anatomy) -> Tensor:
    """Draw on some of the pictures (n, 3, pixels), in linear light with the skin's at 1.

    A cover takes each pixel's x and y, and numbers from 0 to 1, (8, n, 1). It gives how much of
    each pixel it hides, (n, pixels), and its linear colour, (n, 3).
    """
    x, y = face.places[:1], face.places[1:2] + MIDDLE
    count = round(COVERED_SHARE * len(scene))
    for cover in (_lipstick, _beard, _dark_glasses, _fringe):
        chosen = torch.randperm(len(scene), device=scene.device)[:count]
        draws = torch.rand(12, count, 1, device=scene.device)
        share, colour = cover(x - 3 * (draws[8] - 0.5), y, draws[:8])
        # Eyes judge opacity in levels, where half of black over white is a fifth of the light.
        below = scene[chosen].sqrt_()
        texture = 1 + draws[9] * (torch.rand_like(share) - 0.5)
        above = (colour / (0.08 + 0.4 * draws[11])).sqrt()[..., None] * texture[:, None]
        opacity = share * (0.5 + 0.7 * draws[10]).clamp_(max=1)
        scene[chosen] = below.lerp_(above, opacity[:, None]).square_()
    return scene


def _inside(x: Tensor, y: Tensor, width: Tensor, height: Tensor, edge: Tensor | float) -> Tensor:
    """1 within an ellipse about the origin, fading over about `edge` pixels."""
    return (0.5 + (1 - (x / width) ** 2 - (y / height) ** 2) * height / (2 * edge)).clamp_(0, 1)


def _hair(darkness: Tensor, redness: Tensor) -> Tensor:
    """Mostly dark, and from grey to ginger."""
    return (
        0.004
        * (120 ** (darkness**2))
        * torch.exp(redness * torch.tensor([0.4, -0.4, -1], device=redness.device))
    )


def _lipstick(x: Tensor, y: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
    y = y - 90 - 9 * draws[0]
    lips = _inside(x, y, 13 + 8 * draws[1], 4.5 + 4.5 * draws[2], 1.5)
    gap = _inside(x, y, 11 + 6 * draws[1], 0.3 + 3 * draws[3], 1) * (draws[7] < 0.5)
    red = 0.06 + 0.7 * draws[4]
    return lips * (1 - gap), red * torch.cat([red**0, 0.3 * draws[5] ** 2, 0.4 * draws[6] ** 2], 1)


def _beard(x: Tensor, y: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
    top = 78 + 14 * draws[0] + (22 * draws[1] - 14) * (x / 33) ** 2
    below = (0.5 + (y - top) / (1 + 7 * draws[2])).clamp_(0, 1)
    width = (0.5 + (18 + 40 * draws[3] - x.abs()) / 3).clamp_(0, 1)
    mouth = _inside(x, y - 95, 11 + 6 * draws[4], 2 + 5 * draws[4], 2) * (draws[5] < 0.6)
    return below * width * (1 - mouth), _hair(draws[6], draws[7])


def _dark_glasses(x: Tensor, y: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
    across, down = x.abs() - (MIDDLE - EYES_X[0]), y - EYES_Y - 3 * draws[0]
    width, height = 11 + 7 * draws[1], 7 + 7 * draws[2]
    squareness = 1 + 1.5 * draws[3]
    lenses = (
        1 - (across / width).abs() ** (2 * squareness) - (down / height).abs() ** (2 * squareness)
    )
    bridge = ((down + 2).abs() < 2 * draws[4]) * (across.abs() > width - 1)
    tint = torch.exp(torch.cat([draws[5], draws[6], 1 - draws[5]], 1) - 0.5)
    return torch.maximum((0.5 + 4 * lenses).clamp_(0, 1), bridge), 0.002 * 20 ** draws[7] * tint


def _fringe(x: Tensor, y: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
    edge = 30 + 16 * draws[0] + (draws[1] - 0.5) * 0.6 * x + 3 * draws[2] * torch.sin(x * draws[3])
    return (0.5 + (edge - y) / (1 + 5 * draws[4])).clamp_(0, 1), _hair(draws[5], draws[6])
