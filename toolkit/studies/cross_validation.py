"""Fit every method on every fold, keeping each network so that a run can stop and go on."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from toolkit.data.cache import comparisons_folder
from toolkit.data.faces import Faces
from toolkit.data.folds import fold_people, split_people
from toolkit.data.identity import by_identity, identify
from toolkit.network.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from toolkit.network.heads import HEADS, SQUARED_ERROR_METHODS, Method
from toolkit.training.devices import start_accelerator
from toolkit.training.fitting import fit, reread
from toolkit.training.journal import Journal, run_settings, state_path
from toolkit.training.plan import Plan
from toolkit.training.sets import HELD_OUT_SHARE
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError

# The other two methods read the network of "none".
FITTED: tuple[Method, ...] = ("none", "isotropic", "cholesky", "euler")


@dataclass(frozen=True)
class Fold:
    """Positions of three sets of photos that share no person."""

    training: NDArray[np.intp]
    calibration: NDArray[np.intp]
    test: NDArray[np.intp]


def make_folds(faces: Faces, count: int, seed: int) -> list[Fold]:
    """Every person is in the test set of one fold. Each set is stratified by L*."""
    folds, rows = [], by_identity(identify(faces.rows))
    for test in fold_people(rows, count, seed):
        rest = np.setdiff1d(np.arange(len(faces)), test)
        shares = (1 - HELD_OUT_SHARE, HELD_OUT_SHARE)
        training, calibration = split_people(rows.iloc[rest], shares, seed)
        folds.append(Fold(rest[training], rest[calibration], test))
    return folds


def fit_folds(faces: Faces, folds: list[Fold], plan: Plan) -> list[dict[Method, Checkpoint]]:
    """All six methods for each fold. Only networks that the cache lacks are trained."""
    if start_accelerator().num_processes > 1:
        raise InputError(
            "compare does not run under a launcher. To use several GPUs or cores, start the same "
            "command several times: the copies share the work."
        )
    folder = _run_folder(faces, folds, plan)
    jobs = {
        folder / f"fold-{number}-{method}.safetensors": (fold, replace(plan, method=method))
        for number, fold in enumerate(folds, 1)
        for method in FITTED
    }
    if done := sum(path.exists() for path in jobs):
        say(f"Resuming: {done} of {len(jobs)} networks are already in {folder}.")
    # The first pass skips what another copy of this command is training; the second waits for it.
    for patience in (0, -1):
        for number, (path, (fold, job)) in enumerate(jobs.items(), 1):
            with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=patience):
                if not path.exists():
                    say(f"Training network {number} of {len(jobs)}: {path.stem}")
                    _fit_network(faces, fold, job, path)
    return [_load_fold(faces, fold, folder, number) for number, fold in enumerate(folds, 1)]


def _run_folder(faces: Faces, folds: list[Fold], plan: Plan) -> Path:
    """Named after all that decides the weights, so that a changed run never resumes an old one."""
    settings = [version("skintone-toolkit"), asdict(plan), [fold.test.tolist() for fold in folds]]
    digest = hashlib.sha256(json.dumps([*settings, faces.digest, faces.people.tolist()]).encode())
    digest.update(faces.lab.tobytes())
    folder = comparisons_folder() / digest.hexdigest()[:16]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _fit_network(faces: Faces, fold: Fold, plan: Plan, path: Path) -> None:
    training, calibration = faces.subset(fold.training), faces.subset(fold.calibration)
    journal = Journal(path, run_settings(plan, training, ""), start_accelerator())
    save_checkpoint(fit(training, calibration, plan, journal=journal), path)
    state_path(path).unlink()


def _load_fold(faces: Faces, fold: Fold, folder: Path, number: int) -> dict[Method, Checkpoint]:
    models = {m: load_checkpoint(folder / f"fold-{number}-{m}.safetensors") for m in FITTED}
    for method in set(SQUARED_ERROR_METHODS) - {"none"}:
        models[method] = reread(models["none"], method, faces.subset(fold.calibration))
    return {method: models[method] for method in HEADS}
