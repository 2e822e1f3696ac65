"""How often `check --baseline` passes an unchanged model, and one that is a quarter slower.

python -m benchmarks.latency_gate

The slower model is the starter with a needless convolution, sized by a separate timing. Each
trial is repeated beside processes that keep every core busy, as neighbours on a CI machine do.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from toolkit_export.base.console import say, track
from toolkit_export.bundle.folder import Bundle
from toolkit_export.check.latency import against_baseline
from toolkit_export.pipeline import export_bundle
from toolkit_export.run.runners.host import open_runner
from toolkit_export.settings import CheckSettings
from torch import Tensor, nn

import toolkit
from benchmarks.tflite_timing import interleaved
from toolkit.domain.contract import SIZE
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.fused import QUANTIZED, fuse
from toolkit.shipping.gates import skin_gates

SLOWDOWN = 1.25
NEIGHBOUR = """
import random, time
while True:
    end = time.perf_counter() + random.random() / 10
    while time.perf_counter() < end:
        bytearray(1 << 22)
    time.sleep(random.random() / 20)
"""


class Burdened(nn.Module):
    def __init__(self, rows: int) -> None:
        super().__init__()
        self.fused, self.rows = fuse(load_checkpoint()), rows
        self.burden = nn.Conv2d(3, 48, (1, 16), stride=(1, 16))

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        outputs: dict[str, Tensor] = self.fused(image)
        nothing = 1e-12 * self.burden(image[:, : self.rows].permute(0, 3, 1, 2)).amax((1, 2, 3))
        return outputs | {"det": outputs["det"] + nothing[:, None]}


def slower_than(baseline: Bundle, out: Path) -> tuple[Bundle, float]:
    """The nearest of a few tries, and its ratio to the baseline."""
    cases, rows, tries = baseline.inputs()["image"], 24, []
    for attempt in range(4):
        bundle = export_bundle(
            Burdened(rows),
            baseline.contract,
            out / str(attempt),
            cases=cases,
            gates=skin_gates(baseline.contract),
            targets=["tflite"],
            precision="int8",
            trunk=f"fused.{QUANTIZED}",
            calibration=cases,
        )
        runners = [open_runner(side.model_path("tflite")) for side in (bundle, baseline)]
        case = {"image": cases[0].astype(np.float32)}
        times = interleaved({runner: partial(runner.run_one, case) for runner in runners}, 2000)
        ratio = times[runners[0]] / times[runners[1]]
        say(f"{rows} rows: {ratio:.3f} times the baseline")
        tries.append((bundle, ratio))
        rows = int(np.clip(round(rows * (SLOWDOWN - 1) / (ratio - 1)), 1, SIZE))
    return min(tries, key=lambda tried: abs(tried[1] - SLOWDOWN))


@contextmanager
def neighbours(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", NEIGHBOUR]))
            stack.callback(process.kill)
        yield


def main(runs: int = 20) -> None:
    """Print a Markdown table."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        baseline = toolkit.export_model(target="tflite", out=Path(folder, "baseline"))
        slower, ratio = slower_than(baseline, Path(folder))
        print("| Model | Machine | Passed | Measured ratio |\n|---|---|---|---|")
        for name, bundle in {"unchanged": baseline, f"{ratio - 1:.0%} slower": slower}.items():
            for machine, count in {"idle": 0, "every core busy": os.cpu_count() or 1}.items():
                with neighbours(count):
                    trials = track(range(runs), f"{name}, {machine}")
                    gate = bundle, baseline, "tflite", CheckSettings.max_slowdown
                    verdicts = [next(against_baseline(*gate)) for _ in trials]
                passed = sum(verdict.status == "passed" for verdict in verdicts)
                low, *_, high = sorted(verdict.findings[0].value for verdict in verdicts)
                print(f"| {name} | {machine} | {passed} of {runs} | {low:.3f} to {high:.3f} |")


if __name__ == "__main__":
    typer.run(main)
