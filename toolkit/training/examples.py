"""What training needs from its data, and how to run a network over all of it."""

from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from export.console import track
from toolkit.models.checkpoint_info import Count
from toolkit.models.network import INFERENCE_BATCH, SkinNet


class Examples(Protocol):
    """Labelled, aligned faces that are read a batch at a time, such as `Faces`."""

    def __len__(self) -> int: ...

    @property
    def lab(self) -> NDArray[np.float64]: ...

    @property
    def people(self) -> NDArray[np.object_]: ...

    def crops(self, indices: NDArray[np.int64], /) -> NDArray[np.uint8]: ...


def count(examples: Examples) -> Count:
    return Count(people=len(set(examples.people)), photos=len(examples))


def features_of(network: SkinNet, examples: Examples, description: str) -> Tensor:
    """The trunk's output for every example, holding one batch of pictures at a time."""
    features = torch.empty(len(examples), network.trunk.width, device=network.device)
    for start in track(range(0, len(examples), INFERENCE_BATCH), description):
        stop = min(start + INFERENCE_BATCH, len(examples))
        features[start:stop] = network.features(examples.crops(np.arange(start, stop)))
    return features
