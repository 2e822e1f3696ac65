"""What a model says of a set of faces, whichever method it was trained with."""

import numpy as np
import torch

from toolkit.data.faces import Faces
from toolkit.domain.bar import bar_length_of
from toolkit.domain.colour import Floats
from toolkit.evaluation.scoring import Predictions
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.examples import batches, features_of
from toolkit.network.gaussian import rescale
from toolkit.photos.align import Pixels
from toolkit.predict.model import Model
from toolkit_export.base.errors import GateError
from toolkit_export.bundle.folder import Bundle

_SCORED = {"lab", "covariance", "uncertain", "confidence"}


def fixed_bar(model: Model) -> float | None:
    """The length of a bundle's colour bar if it is fixed. A checkpoint's follows σ."""
    return bar_length_of(model.source.contract) if isinstance(model.source, Bundle) else None


def predict_faces(model: Model, faces: Faces) -> Predictions:
    if not isinstance(model.source, Bundle):
        return predict_checkpoint(model.source, faces)
    parts = [_run(model, crops) for _, crops in batches(faces, "Predicting")]
    outputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    # Rounding to half precision can push the smallest variance below zero; this restores the floor.
    covariance = rescale(outputs["covariance"], 1)
    confidence = outputs["confidence"][:, 0] if "confidence" in outputs else None
    return Predictions(outputs["lab"], covariance, outputs["uncertain"][:, 0] > 0.5, confidence)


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


def _run(model: Model, crops: Pixels) -> dict[str, Floats]:
    outputs = {name: v.astype(float) for name, v in model.run(crops).items() if name in _SCORED}
    if broken := ", ".join(name for name, v in outputs.items() if not np.isfinite(v).all()):
        raise GateError(f"{model.name} gives NaN or infinity in {broken}. Run `toolkit check`.")
    return outputs
