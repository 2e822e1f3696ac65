"""Inference time of several models, measured in turns so that a busy machine slows all alike."""

import time
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from toolkit.domain.colour import Floats
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.heads import Method

WARM_UP = 10
ROUNDS = 200


def time_models(
    models: Mapping[Method, Checkpoint], crop: NDArray[np.uint8]
) -> dict[Method, Floats]:
    """Milliseconds from one aligned face to its calibrated Gaussian, on one thread, each round."""
    times: dict[Method, list[float]] = {method: [] for method in models}
    order, random = list(models), np.random.default_rng(0)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        for _ in range(WARM_UP + ROUNDS):
            random.shuffle(order)
            for method in order:
                start = time.perf_counter()
                models[method].gaussians(crop[None])
                times[method].append(1000 * (time.perf_counter() - start))
    finally:
        torch.set_num_threads(threads)
    return {method: np.array(values[WARM_UP:]) for method, values in times.items()}
