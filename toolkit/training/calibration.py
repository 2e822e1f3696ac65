"""Scale the covariance and place the threshold, on people the network did not learn from."""

import numpy as np

from toolkit.data.faces import Faces
from toolkit.domain.colour import Floats
from toolkit.domain.combining import shared_error
from toolkit.domain.threshold import threshold_at
from toolkit.network.checkpoint_info import Calibration
from toolkit.network.examples import features_of
from toolkit.network.gaussian import best_scale, rescale
from toolkit.network.skin_net import SkinNet
from toolkit.training.fair_flag import fair_offsets


def calibrate(network: SkinNet, examples: Faces, flag_rate: float) -> Calibration | None:
    """Beta, then the threshold. None without a covariance."""
    mean, covariance = network.gaussians(features_of(network, examples, "Calibrating"))
    if covariance is None:
        return None
    return calibration_of(examples, mean, examples.lab - mean, covariance, flag_rate)


def calibration_of(
    examples: Faces, mean: Floats, errors: Floats, covariance: Floats, flag_rate: float
) -> Calibration:
    """`errors` scale the covariance, and `flag_rate` of the photos then exceed the threshold."""
    beta = best_scale(errors, covariance)
    calibrated = rescale(covariance, beta)
    log_det = np.linalg.slogdet(calibrated).logabsdet
    offsets = fair_offsets(examples.lab, mean, log_det, examples.people, flag_rate)
    threshold = float(np.quantile(log_det - threshold_at(mean[:, 0], 0, offsets), 1 - flag_rate))
    return Calibration(
        beta=beta,
        threshold=threshold,
        threshold_offsets=tuple(offsets),
        flag_rate=flag_rate,
        shared_error=shared_error(errors, calibrated, examples.people),
    )
