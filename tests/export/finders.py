"""Tiny networks that give boxes, points or a picture."""

import torch
from torch import nn

from toolkit_export.networks.loading import load_network
from toolkit_export.networks.pictures import generated_pictures
from toolkit_export.networks.preparing import Description, prepare

HEIGHT, WIDTH = 32, 48
CENTRES = torch.tensor([[4.0 * x + 2, 4 * y + 2] for y in range(8) for x in range(12)]).T
LIKELY = torch.full((3, 96), -4.0)
LIKELY[[0, 0, 1, 2], [13, 14, 45, 76]] = 1
HILL = 3 * torch.exp(-(CENTRES - 19).square().sum(0) / 50).view(8, 12)


class Finder(nn.Module):
    """`finish` gets the picture, and seven random features of it in 8 x 12 cells."""

    def __init__(self, finish):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(nn.Conv2d(3, 16, 4, 4), nn.ReLU(), nn.Conv2d(16, 7, 1))
        self.finish = finish

    def forward(self, image):
        return self.finish(image, self.body(image - 0.5))


def parts(maps):
    """Boxes as centres and sizes in pixels, (1, 4, 96), and three logits for each."""

    maps = maps.flatten(2)
    return torch.cat([CENTRES + 8 * maps[:, :2], 14 + 8 * maps[:, 2:4]], 1), 12 * maps[
        :, 4:
    ] + LIKELY


def boxes_and_logits(_, maps):
    return parts(maps)


def heatmaps(_, maps):
    return 3 * maps + HILL


def coordinates(_, maps):
    return (0.5 + maps[:, :2, ::4, ::4]).flatten(2).transpose(1, 2)


def tinted(image, maps):
    return 0.9 * image + 0.05 + 0.2 * nn.functional.interpolate(maps[:, :3], scale_factor=4)


def prepared(finish, task, layout="", **more):
    def photos(height, width, *_):
        return generated_pictures(16, height, width, 5)

    description = Description(task=task, size=(HEIGHT, WIDTH), layout=(*layout.split(),), **more)
    return prepare(load_network(Finder(finish), task), description, photos)


def one_of_each(max_boxes=4):
    return [
        prepared(boxes_and_logits, "detection", "sigmoid", name="Boxes", max_boxes=max_boxes),
        prepared(heatmaps, "keypoints", "sigmoid", name="Peaks"),
        prepared(coordinates, "keypoints", name="Points"),
        prepared(tinted, "image", name="Tint"),
    ]
