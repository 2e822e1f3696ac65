"""How far an exported file may be from float32 PyTorch. ΔE is CIE76; 1 is just perceptible."""

from dataclasses import dataclass

from toolkit_export.check.gates import Limit
from toolkit_export.contract import Precision

TOP_SHADE_MARGIN = 0.5  # the file's best shade may score this far below PyTorch's best
COVERAGE_SLACK = 2  # photos that may cross the 90% ellipsoid in any band, however small it is


@dataclass(frozen=True)
class SkinLimits:
    lab: Limit  # ΔE
    bar: Limit  # ΔE
    axis: Limit  # degrees
    log_det: Limit  # also the covariance's relative difference
    probability: Limit  # `band_probability` and `confidence`
    flag_margin: float  # `uncertain` must agree where log_det is further from the threshold
    tie: float  # two σ within this share of the larger count as equal
    label_error: float  # how far the mean ΔE to the labels may move
    coverage: float  # how far 90% coverage may move
    rounding: float  # between outputs of one file that follow from each other


LIMITS: dict[Precision, SkinLimits] = {
    "float32": SkinLimits(
        lab=Limit(mean=0.001, p99=0.01, worst=0.02),
        bar=Limit(p99=0.01, worst=0.02),
        axis=Limit(mean=0.01, worst=0.1),
        log_det=Limit(mean=0.001, worst=0.01),
        probability=Limit(mean=0.001, worst=0.01),
        flag_margin=0.01,
        tie=0.001,
        label_error=0.001,
        coverage=0.001,
        rounding=0.0001,
    ),
    "float16": SkinLimits(
        lab=Limit(mean=0.1, p99=0.3, worst=0.6),
        bar=Limit(p99=0.5, worst=1),
        axis=Limit(mean=0.5, worst=5),
        log_det=Limit(mean=0.03, worst=0.3),
        probability=Limit(mean=0.02, worst=0.1),
        flag_margin=0.1,
        tie=0.02,
        label_error=0.1,
        coverage=0.01,
        rounding=0.01,
    ),
    "int8": SkinLimits(
        lab=Limit(mean=0.3, p99=1, worst=2),
        bar=Limit(p99=1.25, worst=2.5),
        axis=Limit(mean=2, worst=20),
        log_det=Limit(mean=0.1, worst=1),
        probability=Limit(mean=0.05, worst=0.25),
        flag_margin=0.5,
        tie=0.1,
        label_error=0.3,
        coverage=0.02,
        rounding=0.01,
    ),
}
