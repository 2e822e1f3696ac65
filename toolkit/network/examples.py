"""Counts a set of faces, and runs a network over all of it."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from toolkit.data.faces import Faces
from toolkit.network.checkpoint_info import Count
from toolkit.network.skin_net import INFERENCE_BATCH, SkinNet
from toolkit_export.base.console import track


def count(examples: Faces) -> Count:
    return Count(people=len(set(examples.people)), photos=len(examples))


def batches(photos: Faces, description: str) -> Iterator[tuple[slice, NDArray[np.uint8]]]:
    """Every photo once, with its place, holding one batch of pictures at a time."""
    for start in track(range(0, len(photos), INFERENCE_BATCH), description):
        stop = min(start + INFERENCE_BATCH, len(photos))
        yield slice(start, stop), photos.crops(np.arange(start, stop))


def features_of(network: SkinNet, examples: Faces, description: str) -> Tensor:
    """The trunk's output for every example."""
    features = torch.empty(len(examples), network.trunk.width, device=network.device)
    for place, crops in batches(examples, description):
        features[place] = network.features(crops)
    return features
