"""The skin model's parity gates: a file's outputs against PyTorch's."""

from collections.abc import Iterator

import numpy as np
from numpy.linalg import norm

from toolkit.domain.bands import BANDS, band_of
from toolkit.domain.bar import bar_length_of, colour_bar
from toolkit.domain.colour import sigma_along
from toolkit.domain.threshold import threshold_of
from toolkit.shipping.coherence import coherence
from toolkit.shipping.limits import COVERAGE_SLACK, LIMITS, TOP_SHADE_MARGIN, SkinLimits
from toolkit_export.base.batches import Array, Arrays
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import Gates, largest_difference, none_of, spread
from toolkit_export.contract import Contract, Precision


def skin_gates(contract: Contract, labels: Array | None = None) -> Gates:
    """`labels` are the cases' measured colours, where they are known."""
    bar_length = bar_length_of(contract)

    def gates(actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
        limits = LIMITS[level]
        threshold = threshold_of(contract, expected["lab"][:, :1])
        return [
            *_colour_and_axis(actual, expected, limits, bar_length),
            *_uncertainty(actual, expected, limits, threshold),
            *_optional_outputs(actual, expected, limits),
            *coherence(actual, limits.rounding, contract, expected["covariance"]),
            *(() if labels is None else _against_labels(actual, expected, limits, labels)),
        ]

    return gates


def _colour_and_axis(
    actual: Arrays, expected: Arrays, limits: SkinLimits, bar_length: float | None
) -> Iterator[Finding]:
    delta_e = norm(actual["lab"] - expected["lab"], axis=1)
    yield from spread("lab", "ΔE", delta_e, limits.lab)

    axis = _nearest_right_axis(actual["axis"], expected, limits.tie)
    sigma = sigma_along(expected["axis"], expected["covariance"])
    bar = colour_bar(expected["lab"], axis, sigma, bar_length)
    bar_delta_e = norm(actual["bar_lab"] - bar, axis=2).max(axis=1)
    yield from spread("bar_lab", "ΔE", bar_delta_e, limits.bar)
    # arccos of the dot product would turn half-precision rounding into 0.4°.
    sine, cosine = norm(np.cross(actual["axis"], axis), axis=1), np.vecdot(actual["axis"], axis)
    yield from spread("axis", "angle in degrees", np.degrees(np.arctan2(sine, cosine)), limits.axis)


def _nearest_right_axis(axis: Array, expected: Arrays, tie: float) -> Array:
    """Of all the directions that are right, the one nearest to `axis`.

    That is PyTorch's axis with either sign or, where the largest σ tie, any in their span.
    """
    variances, vectors = np.linalg.eigh(expected["covariance"])
    tied = variances >= variances[:, -1:] * (1 - tie) ** 2
    in_span = np.matvec(vectors, np.vecmat(axis, vectors) * tied)
    length = norm(in_span, axis=1, keepdims=True)
    sign = np.where(np.vecdot(axis, expected["axis"]) < 0, -1, 1)[:, None]
    is_tie = (tied.sum(axis=1, keepdims=True) > 1) & (length > 0)
    return np.where(is_tie, in_span / length, sign * expected["axis"])


def _uncertainty(
    actual: Arrays, expected: Arrays, limits: SkinLimits, threshold: Array
) -> Iterator[Finding]:
    log_det = largest_difference(actual["log_det"], expected["log_det"])
    yield from spread("log_det", "difference", log_det, limits.log_det)

    size = norm(expected["covariance"], axis=(1, 2))
    covariance = norm(actual["covariance"] - expected["covariance"], axis=(1, 2)) / size
    yield from spread("covariance", "relative difference", covariance, limits.log_det)

    clear = np.abs(expected["log_det"] - threshold) > limits.flag_margin
    flipped = clear & (actual["uncertain"] != expected["uncertain"])
    yield none_of("uncertain", "that differ away from the threshold", flipped[:, 0])


def _optional_outputs(actual: Arrays, expected: Arrays, limits: SkinLimits) -> Iterator[Finding]:
    if "shade_score" in expected:
        scores = expected["shade_score"]
        chosen = scores[np.arange(len(scores)), actual["shade_score"].argmax(axis=1)]
        worse = chosen < scores.max(axis=1) - TOP_SHADE_MARGIN
        yield none_of("shade_score", "with a clearly worse top shade", worse)
    for name in ("band_probability", "confidence"):
        if name in expected:
            difference = largest_difference(actual[name], expected[name])
            yield from spread(name, "difference", difference, limits.probability)


def _against_labels(
    actual: Arrays, expected: Arrays, limits: SkinLimits, labels: Array
) -> Iterator[Finding]:
    """Small differences that all lean one way could still cost one band its accuracy."""
    from toolkit.evaluation.metrics import inside_ellipsoid  # the light install has no SciPy

    def error_and_coverage(outputs: Arrays) -> Array:
        errors = labels - outputs["lab"]
        covered = inside_ellipsoid(errors, outputs["covariance"], 0.9)
        return np.column_stack([norm(errors, axis=1), covered])

    change = error_and_coverage(actual) - error_and_coverage(expected)
    bands = band_of(labels)
    parts = {"overall": change} | {f"{BANDS[b]} band": change[bands == b] for b in np.unique(bands)}
    for name, part in parts.items():
        error, coverage = np.abs(part.mean(axis=0))
        measure = f"change in mean error, {name},"
        yield Finding(output="lab", measure=measure, value=error, limit=limits.label_error)
        measure = f"change in 90% coverage, {name},"
        limit = limits.coverage + COVERAGE_SLACK / len(part)
        yield Finding(output="covariance", measure=measure, value=coverage, limit=limit)
