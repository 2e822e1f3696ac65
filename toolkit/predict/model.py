"""A checkpoint or a bundle, loaded and ready for photos."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from export.base.errors import InputError, UnavailableError
from export.base.files import checksum
from export.bundle.folder import Bundle, open_bundle
from export.contract import Array, Arrays, Contract, Target
from export.run.runners.host import MODEL_SUFFIXES, open_runner
from toolkit.assets import STARTER
from toolkit.data.shades import Shades, read_shades, shades_in
from toolkit.domain.contract import require_skin_model
from toolkit.photos.advice import retake_advice
from toolkit.photos.align import Pixels
from toolkit.photos.crop import crop_face
from toolkit.photos.decode import read_photo
from toolkit.photos.errors import PhotoError
from toolkit.photos.face import Face
from toolkit.photos.finder import BUILT_IN, Finder
from toolkit.predict.prediction import Prediction

if TYPE_CHECKING:
    from toolkit.network.checkpoint import Checkpoint

_BATCH = 64  # crops through PyTorch at a time


@dataclass(frozen=True, eq=False)
class Model:
    """Predicts skin colour. Not for use by several threads at once."""

    contract: Contract
    is_starter: bool
    shades: Shades | None
    finder: Finder
    _run: Callable[[Pixels], Arrays] = field(repr=False)

    def run(self, crops: Pixels) -> dict[str, Array]:
        """The contract's outputs, each (N, ...), for aligned faces, (N, 128, 128, 3)."""
        return self.contract.shaped(self._run(crops))

    def predict(self, photo: Path | str | Pixels, face: Face | None = None) -> Prediction:
        """Judge the largest face, or the given one, in a photo file or upright sRGB pixels."""
        crop = crop_face(_pixels(photo), face, self.finder)
        advice = retake_advice(crop.pixels, crop.face.eye_distance)
        outputs: dict[str, Any] = {}
        for name, values in self.run(crop.pixels[None]).items():
            if not np.isfinite(values).all():
                raise PhotoError(f"The model's {name} is not finite. Run `toolkit check` on it.")
            scalar = name != "shade_score" and values.size == 1
            outputs[name] = values.item() if scalar else values[0].astype(np.float64)
        outputs["uncertain"] = outputs["uncertain"] > 0.5
        prediction = Prediction(**outputs, crop=crop, advice=advice, shades=self.shades)
        if prediction.shade_score is None and (ranking := prediction.ranking()):
            matches = sorted(ranking.matches, key=lambda match: match.index)
            return replace(prediction, shade_score=np.array([match.score for match in matches]))
        return prediction


def load(
    path: Path | str | None = None,
    shades: Path | str | Shades | None = None,
    face_model: Path | str | None = None,
    *,
    allow_web_colours: bool = False,
    target: Target | None = None,
) -> Model:
    """Open a checkpoint, a bundle's folder or, with no path, the starter model.

    `shades` takes the place of any catalogue in a bundle. `target` chooses the bundle's file.
    """
    if isinstance(shades, Path | str):
        shades = read_shades(shades, allow_web_colours=allow_web_colours)
    finder = Finder(face_model)
    source = None if path is None else Path(path)
    if source is not None and source.suffix in MODEL_SUFFIXES:
        raise InputError(
            f"{source} is one file of a bundle. Give --model the folder that holds bundle.json, "
            "and choose the file with --target."
        )
    if source is not None and source.is_dir():
        return _from_bundle(open_bundle(source), target, shades, finder)
    if target is not None:
        raise InputError("--target chooses a file in a bundle. Give --model a bundle's folder.")
    from toolkit.network.checkpoint import load_checkpoint

    return from_checkpoint(load_checkpoint(source), shades, finder)


def from_checkpoint(
    checkpoint: "Checkpoint", shades: Shades | None, finder: Finder = BUILT_IN
) -> Model:
    """An opened checkpoint's fused graph, run in PyTorch."""
    import torch

    from toolkit.network.fused import fuse

    graph = fuse(checkpoint, shades)

    def run(crops: Pixels) -> Arrays:
        with torch.inference_mode():
            parts = [graph(batch.float()) for batch in torch.tensor(crops).split(_BATCH)]
        return {name: torch.cat([part[name] for part in parts]).numpy() for name in parts[0]}

    return Model(graph.contract, checkpoint.is_starter, shades, finder, run)


def _from_bundle(
    bundle: Bundle, target: Target | None, shades: Shades | None, finder: Finder
) -> Model:
    require_skin_model(bundle)
    contract = bundle.contract
    if shades is not None:  # the file's own scores are for another catalogue
        others = tuple(output for output in contract.outputs if output.name != "shade_score")
        contract = contract.model_copy(update={"outputs": others})
    else:
        shades = shades_in(contract)
    is_starter = bundle.record.source_sha256 == checksum(STARTER)
    return Model(contract, is_starter, shades, finder, _open_file(bundle, target))


def _open_file(bundle: Bundle, target: Target | None) -> Callable[[Pixels], Arrays]:
    """The wanted file, or else the first whose runtime is installed."""
    present = bundle.lightest_first
    if target is not None and target not in present:
        raise InputError(f"{bundle.folder} has no {target} file; it has {', '.join(present)}.")
    *first, last = present if target is None else [target]
    for name in first:
        with suppress(UnavailableError):
            return open_runner(bundle.model_path(name))
    return open_runner(bundle.model_path(last))


def _pixels(photo: Path | str | Pixels) -> Pixels:
    if not isinstance(photo, np.ndarray):
        return read_photo(photo)
    if photo.dtype != np.uint8 or photo.shape[2:] != (3,) or not photo.size:
        raise PhotoError(
            f"Pixels must be uint8 sRGB of shape (height, width, 3), not {photo.dtype} of shape "
            f"{photo.shape}. Convert them, or pass the photo's path."
        )
    return photo
