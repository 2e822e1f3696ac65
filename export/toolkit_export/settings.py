"""The settings of exporting, checking and timing any model. `--help` loads this, so it is light."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from toolkit_export.base.errors import InputError
from toolkit_export.base.keywords import Option, Settings, flag
from toolkit_export.base.precision import PRECISIONS, Precision
from toolkit_export.formats import TARGETS

Task = Literal[
    "classification", "embedding", "segmentation", "detection", "keypoints", "image", "tensors"
]
TASKS: tuple[Task, ...] = get_args(Task)
Fit = Literal["middle", "whole"]
IOS_VERSIONS = (16, 17, 18)
LARGEST_SIDE = 4096
MOST_BOXES = 100  # each is a round of NMS in the graph


def require_targets(targets: Sequence[str]) -> None:
    if not targets or not set(targets) <= set(TARGETS):
        given = f", not {', '.join(sorted(set(targets) - set(TARGETS)))}" if targets else ""
        raise InputError(f"Choose one or more targets from {', '.join(TARGETS)}{given}.")


@dataclass(frozen=True, kw_only=True)
class FileSettings(Settings):
    """How every model of a bundle is converted."""

    precision: Annotated[
        Literal["auto", Precision],
        Option("auto takes the first of int8, float16 and float32 that passes."),
    ] = "auto"
    ios: Annotated[int, Option("The oldest iOS, for Core ML.", "16|17|18")] = IOS_VERSIONS[0]
    verbose: Annotated[bool, Option("Show every figure, and the converters' logs.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.precision not in ("auto", *PRECISIONS):
            raise InputError(
                f"The precision must be auto or one of {PRECISIONS}, not {self.precision!r}."
            )
        if self.ios not in IOS_VERSIONS:
            raise InputError(f"The oldest iOS must be one of {IOS_VERSIONS}, not {self.ios}.")


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    """What one model is held to, beyond its gates."""

    max_size_kb: Annotated[float | None, Option("Fail if a file is larger.", "KB")] = None
    max_latency_ms: Annotated[
        float | None, Option("A budget that the bundle keeps, and `check` enforces.", "MS")
    ] = None
    limits: Annotated[
        tuple[str, ...],
        Option("A tighter limit for a measure of the gates. May be repeated.", "MEASURE=LIMIT"),
    ] = ()
    keep_float: Annotated[
        tuple[str, ...], Option("Keep this submodule out of int8. May be repeated.", "MODULE")
    ] = ()
    tune: Annotated[
        bool, Option("Tune a copy of the network, if int8 needs it.", flag="--tune/--no-tune")
    ] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in "max_size_kb", "max_latency_ms":
            if (limit := getattr(self, name)) is not None and not 0 < limit < math.inf:
                raise InputError(f"{flag(name)} is {limit:g}; give a number above 0.")
        self.tighter()

    def tighter(self) -> dict[str, float]:
        """`limits` by measure."""
        return dict(map(_limit, self.limits))


def _limit(text: str) -> tuple[str, float]:
    measure, _, number = text.rpartition("=")
    with suppress(ValueError):
        if measure.strip() and 0 <= float(number) < math.inf:
            return measure.strip(), float(number)
    raise InputError(
        f"--limits has {text!r}; give a measure and a number of 0 or more, as in "
        "'scores mean relative error=0.02'."
    )


def _size(given: Any) -> Any:
    if not isinstance(given, str):
        return (given, given) if isinstance(given, int) else given
    if not (found := re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX×,]\s*(\d{1,9}))?\s*", given)):
        raise InputError(f"--size is {given!r}; give 224, or 192x256 for a height and a width.")
    return int(found[1]), int(found[2] or found[1])


def _channels(name: str, help: str) -> Option:
    """Three numbers or fractions, or one for all channels. Brackets may be pasted along."""

    def parse(given: Any) -> Any:
        if not isinstance(given, str):
            return [given] * 3 if isinstance(given, int | float) else given
        try:
            values = [float(Fraction(part)) for part in re.split(r"[,\s]+", given.strip("[]() "))]
        except (ValueError, ArithmeticError):
            example = "0.485,0.456,0.406"
            raise InputError(f"--{name} is {given!r}; give numbers, as in {example}.") from None
        return values * 3 if len(values) == 1 else values

    return Option(help, "R,G,B", parse=parse)


def _words(given: Any) -> Any:
    return tuple(re.findall(r"[^,\s]+", given)) if isinstance(given, str) else given


@dataclass(frozen=True, kw_only=True)
class DecodingSettings(Settings):
    """How a network's outputs become boxes, points or a picture."""

    layout: Annotated[
        tuple[str, ...] | None,
        Option(
            "How to read the outputs where they do not tell, as in yolov8.", "WORDS", parse=_words
        ),
    ] = None
    min_score: Annotated[float, Option("For detection: the least that a box scores.", "0-1")] = 0.25
    max_overlap: Annotated[
        float, Option("For detection: NMS drops a box above this IoU.", "0-1")
    ] = 0.5
    max_boxes: Annotated[int, Option("For detection: the most in one picture.", "N")] = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, most in ("min_score", 1), ("max_overlap", 1), ("max_boxes", MOST_BOXES):
            if not 0 < (value := getattr(self, name)) <= most:
                raise InputError(
                    f"{flag(name)} is {value:g}; give more than 0, and at most {most}."
                )


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(DecodingSettings):
    """What the user says of a network. It overrides what the network says of itself."""

    name: Annotated[
        str | None, Option("For a network's files and types. Default: from MODEL.", "NAME")
    ] = None
    size: Annotated[
        tuple[int, int] | None,
        Option("The pictures' size, if the network has none.", "HxW", parse=_size),
    ] = None
    fit: Annotated[
        Fit | None,
        Option("Take a photo's middle, or pad the whole (default for detection and keypoints)."),
    ] = None
    mean: Annotated[tuple[float, ...] | None, _channels("mean", "Taken from pixels of 0-1.")] = None
    std: Annotated[tuple[float, ...] | None, _channels("std", "Then divides them.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", self.name):
            raise InputError(f"--name is {self.name!r}; give a letter, then letters or digits.")
        if self.size and not all(1 <= side <= LARGEST_SIDE for side in self.size):
            raise InputError(f"--size is {self.size}; each side must be 1 to {LARGEST_SIDE}.")
        for option, values, least in ("--mean", self.mean, 0), ("--std", self.std, 1e-6):
            if values is not None and (
                len(values) != 3 or not all(least <= v <= 1 for v in values)
            ):
                raise InputError(
                    f"{option} is {values}; give red, green and blue for pixels of 0-1, each "
                    f"from {least:g} to 1. Divide values for pixels of 0-255 by 255."
                )


@dataclass(frozen=True, kw_only=True)
class LaneSettings(Settings):
    """Which of a bundle's files run, and where."""

    on: Annotated[
        tuple[str, ...],
        Option(
            "host (the default), arm-a53, arm-a76, gpu, tflite-2.14, browser, firefox, webkit, "
            "phone, or all but the phone. May be repeated.",
            "LANE",
        ),
    ] = ()
    targets: Annotated[
        tuple[str, ...],
        Option(f"One of {', '.join(TARGETS)}. May be repeated.", "FORMAT", "--target"),
    ] = ()


@dataclass(frozen=True, kw_only=True)
class BenchSettings(LaneSettings):
    threads: Annotated[int, Option("For the host's CPU runtimes.", "N")] = 1
    profile: Annotated[bool, Option("Also give each file's time by module and line.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threads < 1:
            raise InputError(f"--threads is {self.threads}; give at least 1.")


@dataclass(frozen=True, kw_only=True)
class CheckSettings(LaneSettings):
    """With neither a lane nor a results file, the host lane runs."""

    results: Annotated[
        tuple[Path, ...], Option("Judge results made elsewhere, such as on a phone.", "FILE")
    ] = ()
    cases: Annotated[int | None, Option("Judge only this many, for a quicker look.", "N")] = None
    baseline: Annotated[
        Path | None, Option("Fail if slower than this earlier bundle.", "BUNDLE")
    ] = None
    max_slowdown: Annotated[
        float, Option("How much slower than the baseline may pass.", "PERCENT")
    ] = 10.0
    max_latency_ms: Annotated[
        float | None, Option("Fail if a median latency is above this.", "MS")
    ] = None
    listen: Annotated[
        str | None, Option("With --on phone: where to listen for it.", "ADDRESS[:PORT]")
    ] = None
    wait: Annotated[float, Option("With --on phone: how long to wait for it.", "SECONDS")] = 300.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cases is not None:
            if self.cases < 1:
                raise InputError(f"--cases is {self.cases}; give at least 1.")
            self.require_runs_here("--cases")
        for name in "max_latency_ms", "max_slowdown":
            if (limit := getattr(self, name)) is not None and not 0 <= limit < math.inf:
                raise InputError(f"{flag(name)} is {limit:g}; give a number of 0 or more.")
        if not 0 < self.wait < math.inf:
            raise InputError(f"--wait is {self.wait:g}; give a number of seconds above 0.")

    def require_runs_here(self, option: str) -> None:
        """`option` chooses other cases than all of the bundle's own."""
        if self.results:
            raise InputError(
                "A results file is judged on all the reference cases, so --results does not go "
                f"with {option}. Check them separately."
            )
        if "phone" in self.on:
            raise InputError(
                "A phone is sent the reference cases, and never your photos, so --on phone does "
                f"not go with {option}. Check them separately."
            )
