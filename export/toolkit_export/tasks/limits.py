"""How far a file's outputs may lie from PyTorch's, at each precision."""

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
