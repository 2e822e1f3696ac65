"""`toolkit export` on six public networks, beside each maker's converter and default int8 recipe.

    python -m benchmarks.public_networks PHOTOS WORK [--only ...] [--targets ...] [--stages ...]

PHOTOS is a folder such as TensorFlow's flower_photos. WORK keeps every file and figure, and a
later run does only what is missing there, but for the timings. Needs timm and transformers.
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
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks import stock_route
from benchmarks.example_networks import trained_unet
from benchmarks.tflite_timing import by_kind, inference, interleaved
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
    "dinov2": ("embedding", DINOV2),
}
STAGES = "stock", "export", "agreement", "time", "profile"
LEAST_SPEED = 1.5  # times the stock float32 file's; a slower file is profiled


class Trial:
    """One network's folder."""

    def __init__(self, name: str, photos: list[Path], work: Path, targets: list[Target]) -> None:
        self.targets = targets
        self.name, self.folder, self.given = name, work / name, work / "photos"
        self.task, self.model = NETWORKS[name]
        self.calibrating, self.held_out = photos[: GIVEN // 2], photos[GIVEN : GIVEN + HELD_OUT]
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

    def stock(self) -> None:
        """Every format of a classifier, and the float32 TFLite file of any convolutional one."""
        for target in self.targets:
            if self.task == "classification" or (self.task, target) == ("segmentation", "tflite"):
                self.figure(f"stock-{target}", partial(self._stock, target))

    def export(self) -> None:
        for target in self.targets:
            self.figure(f"export-{target}", partial(self._export, target))

    def agreement(self) -> None:
        for target in self.targets if self.task == "classification" else ():
            if self.exported(target):
                self.figure(f"agreement-{target}", partial(self._agreement, target))

    def time(self) -> None:
        if self.task == "embedding" or not self.exported("tflite"):
            return
        bundle = open_bundle(self.folder / "bundle")
        picture = bundle.inputs()["image"][:1].astype(np.float32)
        planar = np.ascontiguousarray(picture.transpose(0, 3, 1, 2) / 255, np.float32)
        calls = {
            "ours": inference(bundle.model_path("tflite").read_bytes(), picture),
            "stock": inference((self.folder / "float32.tflite").read_bytes(), planar),
        }
        times = interleaved(calls, rounds=15, clock=time.thread_time_ns)
        (self.folder / "time.json").write_text(json.dumps(times))

    def profile(self) -> None:
        times = self.figure("time")
        if not times or times["stock"] >= LEAST_SPEED * times["ours"]:
            return
        ours = open_bundle(self.folder / "bundle").model_path("tflite")
        for name, path in ("ours", ours), ("stock", self.folder / "float32.tflite"):
            kinds = by_kind(path.read_bytes())
            total = sum(kinds.values())
            shares = (f"{kind} {spent / total:.0%}" for kind, spent in [*kinds.items()][:7])
            print(f"{self.name}, {name}, {total / 1000:.1f} ms op by op: {', '.join(shares)}")

    def exported(self, target: Target) -> bool:
        return bool((self.figure(f"export-{target}") or {}).get("code") == 0)

    @cached_property
    def _network(self) -> Network:
        return load_network(self.model, self.task)

    @cached_property
    def _held_out(self) -> Array:
        return _pictures(self.held_out, self._network.shapes[0][1], self._network.crop)

    def _normalised(self, pictures: Array) -> Array:
        mean, std = self._network.mean or 0, self._network.std or 1
        values = ((pictures / 255 - mean) / std).transpose(0, 3, 1, 2)
        return np.ascontiguousarray(values, np.float32)

    def _pytorch(self) -> dict[str, list[Any]]:
        with torch.no_grad():
            batches = torch.tensor(self._normalised(self._held_out)).split(8)
            scores = torch.cat([self._network.module(batch) for batch in batches]).numpy()
        lead = Classification(task="classification", output="scores").lead(scores)
        clear = lead >= math.log(LIMITS["int8"].tie)
        return {"top": scores.argmax(1).tolist(), "clear": clear.tolist()}

    def _agreeing(self, scores: Array) -> dict[str, float]:
        pytorch = self.figure("pytorch", self._pytorch)
        same = scores.argmax(1) == pytorch["top"]
        return {"clear": same[pytorch["clear"]].mean(), "all": same.mean()}

    def _stock(self, target: str) -> dict[str, Any]:
        network = self._network
        pictures = _pictures(self.calibrating, network.shapes[0][1], network.crop)
        convert = getattr(stock_route, target)
        try:
            with silenced():
                path = convert(network.module, self._normalised(pictures), self.folder)
                if self.task != "classification":
                    return {}
                scores = stock_route.scores(path, self._normalised(self._held_out))
        except Exception as error:  # a failure of the stock route is a result
            return {"failure": f"{type(error).__name__}: {error}"}
        return self._agreeing(scores)

    def _export(self, target: Target) -> dict[str, float]:
        command = [sys.executable, "-m", "toolkit", "export", self.model, "--target", target]
        command += ["--task", self.task, "--photos", str(self.given)]
        command += ["--out", str(self.folder / "bundle")]
        command += [*IMAGENET, "--size", "224", "--name", "Dinov2"] if self.model == DINOV2 else []
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with (self.folder / f"export-{target}.log").open("w") as log:
            one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
            code = subprocess.run(command, stdout=log, stderr=log, env=one_thread).returncode
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return {"code": code, "cpu_seconds": seconds}

    def _agreement(self, target: Target) -> dict[str, float]:
        runner = open_runner(open_bundle(self.folder / "bundle").model_path(target))
        return self._agreeing(runner(self._held_out)["scores"])


def _pictures(paths: list[Path], side: int, crop: float) -> Array:
    return np.stack([fit_photo(read_photo(p), side, side, "middle", crop).pixels for p in paths])


def _share(figure: dict[str, Any] | None) -> str:
    if not figure:
        return ""
    return "failed" if "failure" in figure else f"{figure['clear']:.1%} ({figure['all']:.1%})"


def rows(trial: Trial) -> list[list[str]]:
    table = []
    for target in TARGETS:
        run = trial.figure(f"export-{target}")
        if not trial.exported(target):
            table.append([trial.name, target, "failed" if run else "not run"])
            continue
        file = open_bundle(trial.folder / "bundle").record.files[target]
        measured = file.parity[-1].findings[0]
        ours = _share(trial.figure(f"agreement-{target}")) or f"{measured.value:.2g}"
        times = trial.figure("time") if target == "tflite" else None
        speed = f"{times['stock'] / times['ours']:.2f}" if times else ""
        stock, size = _share(trial.figure(f"stock-{target}")), f"{file.size / 1e6:.1f}"
        seconds = f"{run['cpu_seconds']:.0f}"
        table.append([trial.name, target, file.precision, size, ours, stock, speed, seconds])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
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

    header = "Network", "Format", "Precision", "MB", "Agreement", "Stock int8", "Speed", "CPU s"
    table = [list(header), ["---"] * len(header)]
    for name in options.only:
        trial = Trial(name, photos, options.work, options.targets)
        for stage in options.stages:
            getattr(trial, stage)()
        table += rows(trial)
    print("\n".join(f"| {' | '.join(row)} |" for row in table))


if __name__ == "__main__":
    main()
