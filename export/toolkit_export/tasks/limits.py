"""How far a file's outputs may lie from PyTorch's, at each precision."""

from typing import TypeVar

from toolkit_export.base.records import StrictRecord
from toolkit_export.check.gates import Limit
from toolkit_export.contract import Precision


class PartLimits(StrictRecord):
    """For the parts of an output that a measure of the whole would overlook."""

    channel: float  # a channel's error over its own spread
    value: float  # any one value's error over its channel's range
    lost: float  # the share of one class's pixels, or of one channel's integers, that may change


class TaskLimits(StrictRecord):
    error: Limit  # the length of a case's error over that of its values
    blur: float  # the error over the differences between cases; any constant scores 1 or more
    tie: float  # two classes tie unless PyTorch finds one this many times as likely
    changed: float  # the share of cases, away from ties, whose top class may change
    passed_over: float  # how many times likelier than the file's top class PyTorch's may be
    cosine: Limit  # 1 - cosine similarity
    iou: Limit  # 1 - IoU
    integers: Limit  # the share of a case's values that differ
    parts: PartLimits | None = None  # a bundle without them is held only to the limits above


# int8 keeps a signal-to-noise ratio of 20 dB on average and 10 dB at worst; float16, 10 dB more.
LIMITS: dict[Precision, TaskLimits] = {
    "float32": TaskLimits(
        error=Limit(mean=0.0001, worst=0.001),
        blur=0.05,
        tie=1.01,
        changed=0,
        passed_over=1.01,
        cosine=Limit(mean=1e-6, worst=1e-5),
        iou=Limit(mean=0.0001, worst=0.001),
        integers=Limit(mean=0.0001, worst=0.001),
        parts=PartLimits(channel=0.01, value=0.002, lost=0.02),
    ),
    "float16": TaskLimits(
        error=Limit(mean=0.03, worst=0.1),
        blur=0.25,
        tie=1.25,
        changed=0.005,
        passed_over=2,
        cosine=Limit(mean=0.001, worst=0.005),
        iou=Limit(mean=0.01, worst=0.05),
        integers=Limit(mean=0.005, worst=0.03),
        parts=PartLimits(channel=0.2, value=0.04, lost=0.25),
    ),
    "int8": TaskLimits(
        error=Limit(mean=0.1, worst=0.3),
        blur=0.5,
        tie=2,
        changed=0.02,
        passed_over=5,
        cosine=Limit(mean=0.01, worst=0.05),
        iou=Limit(mean=0.03, worst=0.15),
        integers=Limit(mean=0.02, worst=0.1),
        parts=PartLimits(channel=0.4, value=0.05, lost=0.4),
    ),
}


class BoxLimits(TaskLimits):
    """`changed` holds the shares of boxes that are missed and added, and `iou` those that match."""

    near: float  # scores, or overlaps, that differ by less than this are tied
    score: Limit


class PointLimits(TaskLimits):
    near: float  # of the heatmaps' range; a peak that leads its rival by less is a tie
    distance: Limit  # as a share of the picture's longer side
    confidence: float  # also a heatmap's error over the heatmaps' range


class PictureLimits(TaskLimits):
    delta_e: Limit  # a picture's mean ΔE*ab
    pixel: float  # any one pixel's


L = TypeVar("L", bound=TaskLimits)


def _with(kind: type[L], **more: tuple[float | Limit, ...]) -> dict[Precision, L]:
    """`LIMITS`, and further ones that are given for float32, float16 and int8."""
    return {
        level: kind.model_validate(dict(limits) | {name: its[index] for name, its in more.items()})
        for index, (level, limits) in enumerate(LIMITS.items())
    }


def _limits(*pairs: tuple[float, float]) -> tuple[Limit, ...]:
    return tuple(Limit(mean=mean, worst=worst) for mean, worst in pairs)


BOX_LIMITS = _with(
    BoxLimits,
    near=(0.001, 0.03, 0.1),
    score=_limits((0.0001, 0.001), (0.01, 0.05), (0.03, 0.15)),
    iou=_limits((0.0001, 0.001), (0.02, 0.1), (0.05, 0.25)),
)
POINT_LIMITS = _with(
    PointLimits,
    near=(0.001, 0.03, 0.1),
    distance=_limits((0.0001, 0.001), (0.002, 0.01), (0.005, 0.02)),
    confidence=(0.001, 0.03, 0.1),
)
PICTURE_LIMITS = _with(
    PictureLimits, delta_e=_limits((0.01, 0.02), (0.5, 1), (1.5, 3)), pixel=(0.1, 5, 15)
)
# What a file's decoding may itself be out by. A GPU runs it in half precision.
ROUNDING: dict[Precision, float] = {"float32": 1e-4, "float16": 0.004, "int8": 0.004}
