"""A new view of each face: another pose, light and camera, and perhaps a beard or glasses."""

import torch
from torch import Tensor
from torch.nn import functional

from toolkit.domain.contract import SIZE
from toolkit.simulator.camera import LUMINANCE
from toolkit.simulator.canvas import EYES_X, EYES_Y, MIDDLE
from toolkit.training.augmentation.anatomy import Anatomy
from toolkit.training.augmentation.camera import (
    Camera,
    develop,
    log_light,
    mislit,
    random_cameras,
)
from toolkit.training.augmentation.covers import wear_covers
from toolkit.training.augmentation.skin import skin_share

GLARE_SHARE = 0.25  # of views


def new_views(crops: Tensor, face: Anatomy, relighting: Tensor | None = None) -> Tensor:
    """Views (n, height, width, 3) of uint8 crops. The skin keeps its colour, but for `mislit`.

    `relighting` (n, 3) holds the logarithms of further gains.
    """
    camera = random_cameras(len(crops), len(face.shading), crops.device)
    pixels, source = crops.flatten(1, 2), _repose(len(crops), face)
    skin = log_light(pixels[:, face.skin_samples].float().median(1).values)[..., None]
    moved = log_light(pixels.mT.gather(2, source[:, None].expand(-1, 3, -1)).float())
    parts = face.parts.index_select(1, source.flatten()).unflatten(1, source.shape)
    share, brightness = skin_share(moved - skin, parts)
    shown = mislit(skin if relighting is None else skin + relighting[..., None])

    shading = (camera.shading @ face.shading).addcmul_(
        share * camera.hardness[:, 0], brightness.clamp(-1.5, 1)
    )
    luminance = (torch.tensor(LUMINANCE, device=crops.device) @ skin.exp())[..., None]
    scene = moved.exp_().div_(luminance).add_(_highlights(share, brightness, camera))
    scene = wear_covers(scene, face).mul_(shading.exp_()[:, None]).add_(_glare(len(crops), face))
    picture = develop(scene, skin.exp() / luminance, shown, camera)
    return _sensor_faults(picture.unflatten(2, face.shape)).permute(0, 2, 3, 1).contiguous()


def _repose(count: int, face: Anatomy) -> Tensor:
    """For each pixel of the window, the one of the crop that lands there. Nearest is quickest."""

    def normal(*shape: int) -> Tensor:
        return torch.randn(*shape, device=face.places.device)

    angle, zoom = 0.04 * normal(count), torch.exp(0.04 * normal(count))
    cos, sin, mirror = zoom * angle.cos(), zoom * angle.sin(), normal(count).sign()
    shift = MIDDLE + 1.1 * normal(2, count)
    x, y = (
        (torch.stack(affine, 1) @ face.places)
        .addmm_(normal(count, len(bends)), bends)
        .clamp_(0, SIZE - 1)
        .floor_()
        for affine, bends in (
            ((cos * mirror, -sin, shift[0]), face.sideways),
            ((sin * mirror, cos, shift[1]), face.downwards),
        )
    )
    return x.add_(y, alpha=SIZE).long()


def _highlights(share: Tensor, brightness: Tensor, camera: Camera) -> Tensor:
    """Skin shines where it is brightest already, in the colour of the light."""
    shine = (2 * brightness - 0.1).clamp_(0, 1.5).square_().mul_(share)
    return shine[:, None] * camera.gloss


def _glare(count: int, face: Anatomy) -> Tensor:
    """Lamps mirrored in glasses, which would pass for eye whites and make the skin seem dark."""
    device, (x, y, _) = face.places.device, face.places.unflatten(1, face.shape) + MIDDLE
    present, strength, width, height = torch.rand(4, count, 1, 1, device=device)
    right, down = torch.randn(2, count, 1, 1, device=device)
    centres = torch.tensor(EYES_X, device=device)[:, None] + 5 * right
    across = torch.exp(-0.5 * ((x[0] - centres) / (1 + 3.5 * width)) ** 2)
    along = torch.exp(-0.5 * ((y[:, :1] - EYES_Y - 4 * down) / (0.7 + 2 * height)) ** 2)
    each_lens = 8 * strength * torch.rand(count, 1, 2, device=device) * (present < GLARE_SHARE)
    return torch.mul(along, each_lens @ across).reshape(count, 1, -1)


def _sensor_faults(picture: Tensor) -> Tensor:
    """Blur or sharpen pictures (n, 3, height, width), and add noise."""
    blur, noise = torch.rand(2, len(picture), 1, 1, 1, device=picture.device)
    wide = functional.pad(picture, (1, 1, 1, 1), mode="replicate")
    around = wide[..., 1:-1, 2:] + wide[..., 1:-1, :-2]
    around.add_(wide[..., 2:, 1:-1]).add_(wide[..., :-2, 1:-1]).mul_(0.25)
    grain = torch.randn(picture.shape[1:], device=picture.device)  # one for all is much quicker
    return picture.lerp_(around, 1.4 * blur - 0.6).addcmul_(grain, 2.5 * noise).clamp_(0, 255)
