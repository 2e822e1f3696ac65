"""Varies the calibration pictures, so that tuning is not fitted to their subjects and colours."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from toolkit_export.base.batches import Named
from toolkit_export.contract import Contract, Image


def varied(contract: Contract, feeds: Sequence[Named], count: int) -> Iterator[list[Tensor]]:
    """The cases as they are, and then altered copies, up to `count`. Only pictures are altered."""
    pictures = [isinstance(tensor, Image) for tensor in contract.inputs]
    for index, feed in enumerate(islice(cycle(feeds), count if any(pictures) else len(feeds))):
        yield [
            _altered(x, index) if is_picture and index >= len(feeds) else x
            for x, is_picture in zip(map(torch.tensor, feed.values()), pictures, strict=True)
        ]


def _altered(picture: Tensor, seed: int) -> Tensor:
    """Turned, zoomed and recoloured. `picture` is (1, height, width, 3), of 0-255."""
    random = np.random.default_rng(seed)
    angle, zoom = random.choice([0, 0, 0, random.uniform(0, 2 * np.pi)]), 2 ** random.uniform(-2, 1)
    cos, sin, mirror = zoom * np.cos(angle), zoom * np.sin(angle), random.choice([-1, 1])
    x, y = random.uniform(-0.5, 0.5, 2)
    motion = torch.tensor([[[mirror * cos, -sin, x], [mirror * sin, cos, y]]], dtype=torch.float32)
    planes = picture.permute(0, 3, 1, 2)[:, random.permutation(3)] / 255
    grid = functional.affine_grid(motion, [*planes.shape], align_corners=False)
    edge = str(random.choice(["reflection", "reflection", "border", "zeros"]))
    planes = functional.grid_sample(planes, grid, padding_mode=edge, align_corners=False)
    planes = 1 - planes if random.random() < 0.2 else planes
    planes = planes.mean(1, keepdim=True).lerp(planes, random.uniform(0, 1.3))
    contrast, brightness = 2 ** random.uniform(-1, 0.7), random.uniform(-0.15, 0.15)
    planes = planes.mean().lerp(planes, contrast) + brightness
    return (255 * planes.clamp(0, 1)).round().permute(0, 2, 3, 1).contiguous()
