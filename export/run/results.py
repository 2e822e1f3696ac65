"""The results file: what one model file gave for the reference cases, wherever it ran."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from export.base.records import Record, read_record
from export.bundle.verdict import Setting
from export.contract import Array, Arrays

FORMAT = 1


class Timings(Record):
    load_ms: NonNegativeFloat
    first_ms: NonNegativeFloat
    inference_ms: list[NonNegativeFloat] = Field(min_length=1)


class Run(Setting):
    model_sha256: str
    outputs: dict[str, list[list[float | None]]]  # name, case, flat values; null is not finite
    timings: Timings | None = None  # never for an emulated or interpreted run
    faults: list[str] = Field(default_factory=list)  # each one fails the run, whatever its outputs
    placement: dict[str, str] = Field(default_factory=dict)  # operation to compute unit

    def arrays(self) -> dict[str, Array]:
        return {name: np.array(cases, dtype=np.float64) for name, cases in self.outputs.items()}


class Results(Record):
    format: Literal[1] = 1
    model_id: str
    inputs_sha256: str  # of the bundle's verify/inputs.npy
    runs: list[Run] = Field(min_length=1)
    # Both by accelerator.
    not_run: dict[str, str] = Field(default_factory=dict)  # why it refused or stopped
    absent: dict[str, str] = Field(default_factory=dict)  # how the device lacks it


def as_lists(outputs: Arrays) -> dict[str, list[list[float | None]]]:
    """Arrays in the form that `Run.outputs` holds."""
    flat = {name: values.reshape(len(values), -1) for name, values in outputs.items()}
    return {name: np.where(np.isfinite(v), v, np.array(None)).tolist() for name, v in flat.items()}


def read_results(path: Path) -> Results:
    return read_record(path, Results, FORMAT)
