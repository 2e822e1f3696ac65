"""The model under evaluation: a checkpoint, or a file that was exported from one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from export.base.console import track
from export.base.errors import GateError, InputError
from export.bundle.folder import Bundle, open_bundle
from export.bundle.record import MODELS, RECORD
from export.contract import Target
from export.run.runners.base import Runner
from export.run.runners.host import MODEL_SUFFIXES, open_runner
from toolkit.data.faces import Faces
from toolkit.data.shades import Shades, shades_in
from toolkit.domain.contract import require_skin_model
from toolkit.evaluation.metrics import Floats
from toolkit.evaluation.scoring import Predictions
from toolkit.network.checkpoint import Checkpoint, load_checkpoint, load_source
from toolkit.network.examples import features_of
from toolkit.network.gaussian import rescale
from toolkit.photos.align import Pixels

STARTER_NAME = "the starter model"

_SCORED_OUTPUTS = ("lab", "covariance", "uncertain", "confidence")


@dataclass(frozen=True)
class Subject:
    """The checkpoint knows whom the model has seen; the runner, if any, gives the answers."""

    name: str
    checkpoint: Checkpoint
    runner: Runner | None = None
    shades: Shades | None = None  # those that were exported with it

    def predict(self, faces: Faces) -> Predictions:
        if self.runner is None:
            return predict_checkpoint(self.checkpoint, faces)
        crops = (faces.crops([index])[0] for index in track(range(len(faces)), "Predicting"))
        return _predict_exported(self.name, self.runner, crops, len(faces))

    def colours(self, crops: Pixels) -> Floats:
        """The predicted Lab alone, for one batch of aligned faces."""
        if self.runner is None:
            return self.checkpoint.read(self.checkpoint.network.features(crops))[0]
        return _predict_exported(self.name, self.runner, crops, len(crops)).mean


def open_subject(path: Path | None, source: Path | None, option: str) -> Subject:
    """Open a checkpoint, a bundle, one model file in a bundle or, given None, the starter.

    `source` is the checkpoint that a bundle was exported from, and `option` the flag that gives it.
    """
    if path is not None and (path.is_dir() or path.suffix in MODEL_SUFFIXES):
        return _open_exported(path, source, option)
    if source is not None:
        raise InputError(f"{option} names the checkpoint behind a bundle, and no bundle was given.")
    checkpoint = load_checkpoint(path)
    return Subject(STARTER_NAME if path is None or checkpoint.is_starter else path.name, checkpoint)


def predict_checkpoint(checkpoint: Checkpoint, faces: Faces) -> Predictions:
    network = checkpoint.network
    features = features_of(network, faces, "Predicting")
    mean, covariance = checkpoint.read(features)
    uncertain = checkpoint.uncertain(mean, covariance)
    if covariance is None or network.confidence is None:
        return Predictions(mean, covariance, uncertain)
    with torch.no_grad():
        confidence = network.confidence(features)[:, 0].double().numpy()
    return Predictions(mean, covariance, uncertain, confidence)


def _open_exported(path: Path, source: Path | None, option: str) -> Subject:
    bundle, target = _locate(path)
    require_skin_model(bundle)
    checkpoint = load_source(bundle, source, option)  # only it knows whom the model has seen
    file = bundle.model_path(target)
    runner = open_runner(file)
    origin = STARTER_NAME if checkpoint.is_starter or source is None else source.name
    precision = bundle.record.files[target].precision
    name = f"{file.name} ({precision}; {runner.runtime}), exported from {origin}"
    return Subject(name, checkpoint, runner, shades_in(bundle.contract))


def _locate(path: Path) -> tuple[Bundle, Target]:
    if path.suffix not in MODEL_SUFFIXES or (path / RECORD).exists():
        bundle = open_bundle(path)
        return bundle, bundle.lightest_first[0]
    for folder in path.resolve().parents:
        if (folder / RECORD).exists():
            bundle = open_bundle(folder)
            for target in bundle.record.files:
                if bundle.model_path(target) == path.resolve():
                    return bundle, target
    raise InputError(
        f"{path} is not a model file of a bundle. Give the bundle that `toolkit export` wrote, "
        f"or a file in its {MODELS} folder."
    )


def _predict_exported(
    name: str, runner: Runner, crops: Iterable[Pixels], count: int
) -> Predictions:
    outputs: dict[str, np.ndarray] = {}
    for index, crop in enumerate(crops):
        case = runner.run_one(crop)
        for output in case.keys() & _SCORED_OUTPUTS:
            if output not in outputs:
                outputs[output] = np.empty((count, case[output].size))
            outputs[output][index] = case[output].ravel()
    if broken := sorted(key for key, values in outputs.items() if not np.isfinite(values).all()):
        raise GateError(
            f"{name} gives NaN or infinity in {', '.join(broken)}. Run `toolkit check`."
        )
    # Rounding to half precision can push the smallest variance below zero; this restores the floor.
    covariance = rescale(outputs["covariance"].reshape(-1, 3, 3), 1)
    confidence = outputs["confidence"][:, 0] if "confidence" in outputs else None
    return Predictions(outputs["lab"], covariance, outputs["uncertain"][:, 0] > 0.5, confidence)
