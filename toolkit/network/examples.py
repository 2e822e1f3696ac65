"""What training needs from its data, and how to run a network over all of it."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from export.base.console import track
from toolkit.network.checkpoint_info import Count
from toolkit.network.skin_net import INFERENCE_BATCH, SkinNet


class Photos(Protocol):
    """Aligned faces that are read a batch at a time, such as `Faces`."""

    def __len__(self) -> int: ...

    @property
    def people(self) -> NDArray[np.object_]: ...

    def crops(self, indices: NDArray[np.int64], /) -> NDArray[np.uint8]: ...


class Examples(Photos, Protocol):
    """Photos with their instrument readings."""

    @property
    def lab(self) -> NDArray[np.float64]: ...


def count(examples: Photos) -> Count:
    return Count(people=len(set(examples.people)), photos=len(examples))


def batches(photos: Photos, description: str) -> Iterator[tuple[slice, NDArray[np.uint8]]]:
    """Every photo once, with its place, holding one batch of pictures at a time."""
    for start in track(range(0, len(photos), INFERENCE_BATCH), description):
        stop = min(start + INFERENCE_BATCH, len(photos))
        yield slice(start, stop), photos.crops(np.arange(start, stop))


def features_of(network: SkinNet, examples: Photos, description: str) -> Tensor:
    """The trunk's output for every example."""
    features = torch.empty(len(examples), network.trunk.width, device=network.device)
    for place, crops in batches(examples, description):
        features[place] = network.features(crops)
    return features
