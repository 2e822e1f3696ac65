"""`toolkit export` on public networks, beside each maker's converter and int8 recipes.

    python -m benchmarks.public_networks PHOTOS OTHERS WORK [--only ...] [--stages ...]

PHOTOS is a folder such as TensorFlow's flower_photos, and OTHERS one of other subjects, which only
score. WORK keeps every file and figure, and a later run does only what is missing there, but for
the timings. Needs timm, transformers and nncf.
"""

import argparse
import json
import math
import os
import resource
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import torch

from benchmarks import stock_route
from benchmarks.example_networks import trained_unet
from benchmarks.tflite_timing import Call, inference, interleaved
from toolkit.photos.decode import photos_below, read_photo
from toolkit.photos.fitting import fit_photo
from toolkit_export.base.batches import Array
from toolkit_export.base.console import say
from toolkit_export.base.silence import silenced
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.formats import TARGETS, Target
from toolkit_export.networks.loading import load_network
from toolkit_export.networks.network import Network
from toolkit_export.run.runners.host import open_runner
from toolkit_export.settings import Task
from toolkit_export.tasks.classification import Classification
from toolkit_export.tasks.limits import LIMITS

GIVEN, HELD_OUT, FOR_THE_UNET = 96, 200, 100  # photos; the three sets share none
IMAGENET = "--mean", "0.485,0.456,0.406", "--std", "0.229,0.224,0.225"
DINOV2 = f"{Path(__file__).with_name('example_networks.py')}:Dinov2"
NETWORKS: dict[str, tuple[Task, str]] = {  # the quickest first
    "unet": ("segmentation", "unet.pt2"),
    "resnet18": ("classification", "timm:resnet18.a1_in1k"),
    "mobilenetv3_small": ("classification", "timm:mobilenetv3_small_100.lamb_in1k"),
    "efficientnet_lite0": ("classification", "timm:efficientnet_lite0.ra_in1k"),
    "mobilenetv3_large": ("classification", "timm:mobilenetv3_large_100.ra_in1k"),
    "mobilenetv2": ("classification", "timm:mobilenetv2_100.ra_in1k"),
    "efficientnet_b0": ("classification", "timm:efficientnet_b0.ra_in1k"),
    "resnet50": ("classification", "timm:resnet50.a1_in1k"),
    "dinov2": ("embedding", DINOV2),
}
STAGES = "stock", "export", "agreement", "time"
OURS = "ours"


class Trial:
    """One network's folder. A file is known by its format and its route, as in "onnx NNCF"."""

    def __init__(self, name: str, photos: list[Path], others: list[Path], work: Path) -> None:
        self.name, self.folder, self.given = name, work / name, work / "photos"
        self.task, self.model = NETWORKS[name]
        self.calibrating = photos[: GIVEN // 2]
        self.scoring = photos[GIVEN : GIVEN + HELD_OUT] + others[:HELD_OUT]
        self.folder.mkdir(exist_ok=True)
        if name == "unet":
            self.model = str(self.folder / self.model)
            if not Path(self.model).exists():
                network = trained_unet(_pictures(photos[-FOR_THE_UNET:], 48, 1))
                program = torch.export.export(network, (torch.zeros(1, 3, 128, 128),))
                torch.export.save(program, self.model)

    def figure(self, key: str, measure: Callable[[], Any] | None = None) -> Any:
        """What was stored under `key`. With `measure`, a missing figure is measured first."""
        path = self.folder / f"{key}.json"
        if measure and not path.exists():
            say(f"{self.name}: {key}")
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text()) if path.exists() else None

    def files(self, target: Target) -> dict[str, Path]:
        """By route."""
        files = {k: self.folder / v for k, v in (self.figure(f"stock {target}") or {}).items()}
        if (self.figure("export") or {}).get("code") == 0:
            bundle = open_bundle(self.folder / "bundle")
            files |= {OURS: bundle.model_path(target)} if target in bundle.record.files else {}
        return files

    def stock(self, targets: list[Target]) -> None:
        for target in targets if self.task != "embedding" else ():
            self.figure(f"stock {target}", partial(self._stock, target))

    def export(self, targets: list[Target]) -> None:
        self.figure("export", partial(self._export, targets))

    def agreement(self, targets: list[Target]) -> None:
        for target in targets if self.task == "classification" else ():
            for route, path in self.files(target).items():
                if route != "float32":
                    self.figure(
                        f"agreement {target} {route}", partial(self._agreement, route, path)
                    )

    def time(self, targets: list[Target]) -> None:
        picture = self._photos(self.scoring[:1])
        for target in targets:
            if "float32" in (files := self.files(target)):
                calls = {}
                for route, path in files.items():
                    given = picture if route == OURS else self._normalised(picture)
                    calls[route] = _inference(path, given.astype(np.float32))
                times = interleaved(calls, rounds=15, clock=time.thread_time_ns)
                (self.folder / f"time {target}.json").write_text(json.dumps(times))

    @cached_property
    def _network(self) -> Network:
        return load_network(self.model, self.task)

    @cached_property
    def _scored(self) -> Array:
        return self._photos(self.scoring)

    def _photos(self, paths: list[Path]) -> Array:
        side = self._network.shapes[0][1] if self._network.shapes else 224
        return _pictures(paths, side, self._network.crop)

    def _normalised(self, pictures: Array) -> Array:
        mean, std = self._network.mean or 0, self._network.std or 1
        values = ((pictures / 255 - mean) / std).transpose(0, 3, 1, 2)
        return np.ascontiguousarray(values, np.float32)

    def _pytorch(self) -> dict[str, list[Any]]:
        with torch.no_grad():
            batches = torch.tensor(self._normalised(self._scored)).split(2)
            scores = torch.cat([self._network.module(batch) for batch in batches]).numpy()
        lead = Classification(task="classification", output="scores").lead(scores)
        clear = lead >= math.log(LIMITS["int8"].tie)
        return {"top": scores.argmax(1).tolist(), "clear": clear.tolist()}

    def _agreement(self, route: str, path: Path) -> list[float]:
        """Away from ties: on the photos like those that calibrated, and on the others."""
        if route == OURS:
            scores = open_runner(path)(self._scored)["scores"]
        else:
            scores = stock_route.scores(path, self._normalised(self._scored))
        pytorch = self.figure("pytorch", self._pytorch)
        same, clear = scores.argmax(1) == pytorch["top"], np.array(pytorch["clear"])
        return [same[part][clear[part]].mean() for part in (np.s_[:HELD_OUT], np.s_[HELD_OUT:])]

    def _stock(self, target: str) -> dict[str, str]:
        calibration = self._normalised(self._photos(self.calibrating))
        with silenced():
            files = getattr(stock_route, target)(self._network.module, calibration, self.folder)
        return {route: path.name for route, path in files.items()}

    def _export(self, targets: list[Target]) -> dict[str, float]:
        command = [sys.executable, "-m", "toolkit", "export", self.model]
        command += [f"--target={target}" for target in targets]
        command += ["--task", self.task, "--photos", str(self.given)]
        command += ["--out", str(self.folder / "bundle")]
        command += [*IMAGENET, "--size", "224", "--name", "Dinov2"] if self.model == DINOV2 else []
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with (self.folder / "export.log").open("w") as log:
            one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
            code = subprocess.run(command, stdout=log, stderr=log, env=one_thread).returncode
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return {"code": code, "cpu_seconds": seconds}


def _inference(path: Path, picture: Array) -> Call:
    if path.suffix == ".tflite":
        return inference(path.read_bytes(), picture)
    return partial(open_runner(path), picture)


def _pictures(paths: list[Path], side: int, crop: float) -> Array:
    return np.stack([fit_photo(read_photo(p), side, side, "middle", crop).pixels for p in paths])


def row(trial: Trial, target: Target) -> tuple[list[str], float | None]:
    """Its cells, and our file's speed. Of ONNX Runtime's calibrations, the best is shown."""
    files, times = trial.files(target), trial.figure(f"time {target}")
    if OURS not in files:
        return [trial.name, target, "failed" if trial.figure("export") else "not run"], None

    def agreement(route: str) -> list[float]:
        return trial.figure(f"agreement {target} {route}") or []

    def cell(route: str) -> str:
        speed = [f"{times['float32'] / times[route]:.2f}x"] if times and route in times else []
        return ", ".join([*speed, *(f"{share:.1%}" for share in agreement(route))])

    file = open_bundle(trial.folder / "bundle").record.files[target]
    how = [file.precision, *["tuned"] * file.tuned, *["repaired"] * bool(file.repair)]
    recipes = [route for route in files if route not in (OURS, "float32", "NNCF")]
    stock = max(recipes, key=lambda route: sum(agreement(route)), default="")
    cells = [", ".join(how), f"{file.size / 1e6:.1f}", *map(cell, (OURS, stock, "NNCF"))]
    return [trial.name, target, *cells], times["float32"] / times[OURS] if times else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("others", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--stages", nargs="*", choices=STAGES, default=STAGES)
    options = parser.parse_args()
    torch.set_num_threads(1)

    found = photos_below(options.photos)
    if len(found) < (needed := GIVEN + HELD_OUT + FOR_THE_UNET):
        parser.error(f"{options.photos} has {len(found)} photos, and {needed} are needed.")
    photos = [found[index] for index in np.random.default_rng(0).permutation(len(found))]
    (options.work / "photos").mkdir(parents=True, exist_ok=True)
    for index, path in enumerate(photos[:GIVEN]):
        shutil.copyfile(path, options.work / f"photos/{index}{path.suffix}")

    header = "Network", "Format", "Chosen", "MB", "Ours", "Stock int8", "NNCF"
    table, notes = [list(header), ["---"] * len(header)], []
    speeds: dict[Target, list[float]] = defaultdict(list)
    for name in options.only:
        trial = Trial(name, photos, photos_below(options.others), options.work)
        for stage in options.stages:
            getattr(trial, stage)(options.targets)
        for target in options.targets:
            cells, speed = row(trial, target)
            table.append(cells)
            speeds[target] += [speed] if speed else []
        if run := trial.figure("export"):
            notes.append(f"{name}: exported in {run['cpu_seconds']:.0f} CPU seconds")
    for target, its in speeds.items():
        notes += (
            [f"{target}: geometric mean {geometric_mean(its):.2f}x of {len(its)}"] if its else []
        )
    print(*(f"| {' | '.join(cells)} |" for cells in table), *notes, sep="\n")


if __name__ == "__main__":
    main()
