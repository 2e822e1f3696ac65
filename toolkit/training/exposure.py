"""Let a model rely on its photos' exposure, where other people's photos show that it helps.

Augmentation teaches the doubt that selfies deserve. A team that controls its light, in a booth or
with a guided camera, can trust the skin's colour further.
"""

import copy

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from toolkit.data.faces import Faces
from toolkit.evaluation.intervals import mean_estimates
from toolkit.network.examples import features_of
from toolkit.network.heads import Head
from toolkit.network.skin_net import SkinNet

STEPS = 400
BATCH = 1024
LEARNING_RATE = 0.03


def admit_exposure(network: SkinNet, training: Faces, calibration: Faces) -> bool:
    """Refit the head on photos as they were taken, and keep it if it is reliably better."""
    lab = torch.tensor(training.lab, dtype=torch.float32, device=network.device)
    refitted = _refit(network.head, features_of(network, training, "Weighing exposure"), lab)
    features = features_of(network, calibration, "Weighing exposure")
    before, after = (
        np.linalg.norm(head.mean(features).numpy(force=True) - calibration.lab, axis=1)
        for head in (network.head, refitted)
    )
    gains = pd.DataFrame({"gain": before - after})
    least = mean_estimates(gains, pd.Series(calibration.people))["gain"].low
    if least is None or not least > 0:
        return False
    network.head.load_state_dict(refitted.state_dict())
    return True


def _refit(head: Head, features: Tensor, lab: Tensor) -> Head:
    """The mean and the covariance's overall shape. What makes it doubt bad light stays."""
    head = copy.deepcopy(head)
    free = [p for name, p in head.named_parameters() if name.startswith("mean.") or p.ndim == 1]
    optimiser = torch.optim.Adam(free, LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for cases in np.random.default_rng(0).integers(len(lab), size=(STEPS, BATCH)):
        head.zero_grad()
        head.loss(features[cases], lab[cases]).mean().backward()
        optimiser.step()
        schedule.step()
    return head
