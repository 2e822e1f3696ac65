"""Networks that look for red, green and blue, so that their right answers are known."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import toolkit_export as export
from toolkit.photos.sample import PhotoFolder
from toolkit_export.networks.network import Network
from toolkit_export.networks.preparing import Description, prepare

LABELS = ["red", "<b>green</b> @all", "blue"]


class Colours(nn.Module):
    """`finish` gets how much of each colour every pixel has, in this order."""

    def __init__(self, finish, order):
        super().__init__()
        self.finish, self.mix = finish, nn.Conv2d(3, 3, 1, bias=False)
        self.mix.weight.data = 8 * torch.eye(3)[order, :, None, None]

    def forward(self, image):
        return self.finish(self.mix(image))


def patches(maps):
    """Each colour's centre and, were it a square, its width and height: (1, 3, 4)."""
    share = (maps - maps.mean(1, keepdim=True)).relu() * 3 / 16
    area, lines = share.sum((2, 3)) + 0.01, (share.sum(2), share.sum(3))
    x, y = ((line * (torch.arange(line.shape[2]) + 0.5)).sum(2) / area for line in lines)
    return torch.stack([x, y, area.sqrt(), area.sqrt()], 2)


def candidates(maps):
    """Each patch twice, so that one is suppressed."""
    scores = torch.eye(3) * maps.amax((2, 3))[:, None] / 9
    return torch.cat([patches(maps)] * 2, 1), torch.cat([scores, scores / 2], 1)


LAYOUTS = {"detection": ("centres", "pixels"), "keypoints": ("pixels",), "image": ("0-1",)}
FINISHES = {
    "detection": candidates,
    "keypoints": lambda maps: patches(maps)[..., :2],
    "image": lambda maps: maps / 8,
    "classification": lambda maps: maps.mean((2, 3)),
    "embedding": lambda maps: maps.mean((2, 3)),
    "segmentation": lambda maps: maps,
    "tensors": lambda maps: {"means": maps.mean(3)},
}


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Of these 18 photos, a third each are mostly red, green and blue."""
    folder, random = tmp_path_factory.mktemp("scenes"), np.random.default_rng(0)
    for index in range(18):
        colours = np.roll(np.eye(3, dtype=int) * (220 + index), -index, axis=0).tolist()
        photo = Image.new("RGB", (160, 96), tuple(colours[0]))
        for colour, left in zip(
            colours[1:], random.integers(0, 20, 2) + np.array([34, 82]), strict=True
        ):
            photo.paste(tuple(colour), (left, left - 30, left + 24, left - 6))
        photo.save(folder / f"{index:02}.png")
    return folder


@pytest.fixture(scope="session")
def make_bundle(scenes, tmp_path_factory):
    def model(name, task, order=(0, 1, 2), labels=LABELS, size=(32, 32), **told):
        network = Network(Colours(FINISHES[task], [*order]), name, labels=labels)
        description = Description(task=task, name=name, size=size, layout=LAYOUTS.get(task), **told)
        return prepare(network, description, PhotoFolder(scenes).sample)

    def make(models, precision="float32", targets=("onnx",)):
        options = export.Options(targets=targets, precision=precision)
        prepared = [model(name, **settings) for name, settings in models.items()]
        return export.export_models(prepared, tmp_path_factory.mktemp("bundle"), options).folder

    return make


@pytest.fixture(scope="session")
def models():
    """One for each task, named after it."""
    return {task.title(): {"task": task} for task in sorted(FINISHES)}


@pytest.fixture(scope="session")
def every_task(make_bundle, models):
    return make_bundle(models)
