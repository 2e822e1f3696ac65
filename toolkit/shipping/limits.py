"""How far an exported file may be from float32 PyTorch. ΔE is CIE76; 1 is just perceptible."""

from dataclasses import dataclass

from export.contract import Precision

TOP_SHADE_MARGIN = 0.5  # the file's best shade may score this far below PyTorch's best
COVERAGE_SLACK = 2  # photos that may cross the 90% ellipsoid in any band, however small it is


@dataclass(frozen=True)
class Limits:
    lab_mean: float  # ΔE; also how far the mean error against labels may move
    lab_99: float
    bar_99: float
    axis_mean: float  # degrees
    log_det_mean: float  # also the covariance's mean relative difference
    flag_margin: float  # `uncertain` must agree where log_det is further from the threshold
    tie: float  # two σ within this share of the larger count as equal
    probability_mean: float  # `band_probability` and `confidence`
    coverage: float  # how far 90% coverage may move
    rounding: float  # between outputs of one file that follow from each other


LIMITS: dict[Precision, Limits] = {
    "float32": Limits(0.001, 0.01, 0.01, 0.01, 0.001, 0.01, 0.001, 0.001, 0.001, 0.0001),
    "float16": Limits(0.1, 0.3, 0.5, 0.5, 0.03, 0.1, 0.02, 0.02, 0.01, 0.01),
    "int8": Limits(0.3, 1.0, 1.25, 2.0, 0.1, 0.5, 0.1, 0.05, 0.02, 0.01),
}
