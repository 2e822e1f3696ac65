"""Whether one file's outputs agree with each other, recomputed by the textbook in float64."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.linalg import norm

from toolkit.domain.bar import bar_length_of, colour_bar
from toolkit.domain.colour import lab_to_srgb, sigma_along, squared_mahalanobis
from toolkit.domain.contract import DET_CEILING, SHADE_SCORE_FLOOR
from toolkit.domain.threshold import threshold_of
from toolkit_export.base.batches import Array, Arrays
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import Limit, largest, largest_difference, none_of, spread
from toolkit_export.contract import Contract


def coherence(
    outputs: Arrays, rounding: float, contract: Contract, true_covariance: Array
) -> Iterator[Finding]:
    """`rounding` is the error that the arithmetic may leave in a value of about 1."""
    lab, axis, covariance = outputs["lab"], outputs["axis"], outputs["covariance"]
    log_det, threshold = outputs["log_det"], threshold_of(contract, lab[:, :1])
    shades = np.asarray(contract.metadata.get("shade_lab", []), dtype=np.float64)
    sigma = sigma_along(axis, covariance) / norm(axis, axis=1)  # its length is judged apart
    bar = colour_bar(lab, axis, sigma, bar_length_of(contract))

    def follows(name: str, source: str, value: Array, limit: float) -> Finding:
        return largest(
            name, f"departure from {source}", largest_difference(outputs[name], value), limit
        )

    yield largest("axis", "departure from unit length", np.abs(norm(axis, axis=1) - 1), rounding)
    yield none_of("axis", "with a negative L* part", axis[:, 0] < 0)
    yield follows("srgb", "lab", lab_to_srgb(lab), rounding)
    yield follows("bar_lab", "lab, axis and σ", bar, 10 * rounding)
    yield follows("bar_srgb", "bar_lab", lab_to_srgb(outputs["bar_lab"]), rounding)

    det = np.minimum(np.exp(log_det), DET_CEILING)
    departure = np.abs(outputs["det"] / det - 1)[:, 0]
    yield largest("det", "relative departure from log_det", departure, 2 * rounding)

    flag = outputs["uncertain"]
    undecided = (np.abs(log_det - threshold) <= 2 * rounding) & np.isin(flag, (0, 1))
    wrong = (flag != (log_det > threshold)) & ~undecided
    yield none_of("uncertain", "that contradict log_det", wrong[:, 0])

    # Rounding a narrow, tilted Σ's entries moves its small eigenvalues far. To first order, that
    # multiplies a case's error by this gain, which is 1 for a diagonal Σ.
    gain = np.abs(np.linalg.pinv(true_covariance) * true_covariance).sum(axis=(1, 2)) / 3
    limit = Limit(mean=3 * rounding, worst=10 * rounding)
    departure = np.abs(np.log(np.linalg.det(covariance)) - log_det[:, 0])
    yield from spread("covariance", "departure from log_det", departure, limit, gain)
    if len(shades):
        distance = squared_mahalanobis(shades - lab[:, None], covariance[:, None])
        score = np.maximum(-(distance + log_det + 3 * math.log(math.tau)) / 2, SHADE_SCORE_FLOOR)
        departure = (np.abs(outputs["shade_score"] - score) / (1 + np.abs(score))).max(axis=1)
        measure = "relative departure from lab and Σ"
        yield from spread("shade_score", measure, departure, limit, gain)
