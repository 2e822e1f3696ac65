"""A checkpoint or a bundle, loaded and ready for photos."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from toolkit.assets import STARTER
from toolkit.data.ranking import plausibility
from toolkit.data.shades import Shades, read_shades, shades_in
from toolkit.domain.colour import Floats
from toolkit.domain.contract import colour_id_of, require_skin_model, short_digest
from toolkit.domain.finder_contract import FINDER_CONTRACT
from toolkit.domain.prediction import skin_colour
from toolkit.domain.quality_contract import QUALITY_CONTRACT
from toolkit.domain.reference_contract import FAULTS, MAX_FAULT, REFERENCE_CONTRACT
from toolkit.photos.align import Pixels
from toolkit.photos.crop import Crop, crop_face, crop_first
from toolkit.photos.decode import read_photo
from toolkit.photos.errors import PhotoError, Refusal, RefusedError
from toolkit.photos.face import Face
from toolkit.photos.finder import BUILT_IN, Finder
from toolkit.photos.graphs import Graph, packaged
from toolkit.photos.large import crop_file
from toolkit.photos.reference import Reference, cut_patch
from toolkit.predict.following import LIVE_SAMPLES, Track
from toolkit.predict.prediction import Prediction
from toolkit_export.base.batches import Array
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.base.files import checksum, restore_folder
from toolkit_export.bundle.folder import Bundle, BundledModel, open_bundle
from toolkit_export.bundle.record import MODELS, RECORD
from toolkit_export.contract import Contract, Tensor
from toolkit_export.formats import MODEL_SUFFIXES, Target
from toolkit_export.formats.runner import Runner
from toolkit_export.run.runners.host import open_runner

if TYPE_CHECKING:
    from toolkit.network.checkpoint import Checkpoint
    from toolkit.network.fused import Fused


@dataclass(frozen=True, eq=False)
class Model:
    """Predicts skin colour. Not for use by several threads at once."""

    name: str
    source: "Checkpoint | Bundle" = field(repr=False)
    shades: Shades | None = None
    finder: Finder = BUILT_IN
    runner: Runner | None = field(default=None, repr=False)  # of a bundle's file
    own_shades: bool = True  # whether that file's scores are for `shades`
    surface_graph: Graph = field(default_factory=lambda: packaged(REFERENCE_CONTRACT))
    _track: Track = field(default_factory=Track, init=False, repr=False)

    @property
    def is_starter(self) -> bool:
        if isinstance(self.source, Bundle):
            return self.source.record.source_sha256 == checksum(STARTER)
        return self.source.is_starter

    @cached_property
    def contract(self) -> Contract:
        if not isinstance(self.source, Bundle):
            return self._graph.contract
        own = self.source.contract
        if self.own_shades or self.shades is None:
            return own
        others = (output for output in own.outputs if output.name != "shade_score")
        scores = Tensor(name="shade_score", shape=(len(self.shades.names),))
        return own.model_copy(update={"outputs": (*others, scores)})

    @cached_property
    def colour_id(self) -> str:
        """Colours are comparable only where this is the same. Store it with each."""
        if isinstance(self.source, Bundle):
            own = colour_id_of(self.source.record)
        else:
            own = str(self.contract.metadata["colour_id"])
        return short_digest(own, checksum(Path(self.finder.model))) if self.finder.model else own

    @cached_property
    def _graph(self) -> "Fused":
        """Made on first use: only one method can be fused, and evaluation takes them all."""
        from toolkit.network.fused import fuse

        assert not isinstance(self.source, Bundle)
        return fuse(self.source, self.shades)

    def run(self, crops: Pixels) -> dict[str, Array]:
        """The contract's outputs, each (N, ...), for aligned faces, (N, 128, 128, 3)."""
        outputs = self.runner(crops) if self.runner else self._graph.run(crops)
        if self.shades is not None and not self.own_shades:
            cases = zip(outputs["lab"], outputs["covariance"], strict=True)
            scores = [plausibility(self.shades.lab - lab, spread)[1] for lab, spread in cases]
            outputs = {**outputs, "shade_score": np.array(scores)}
        return self.contract.shaped(outputs)

    def predict(
        self,
        photo: Path | str | Pixels,
        face: Face | None = None,
        *,
        reference: Reference | tuple[float, float, float, float] | None = None,
    ) -> Prediction:
        """Judge the largest face, or the given one, in a photo file or upright sRGB pixels.

        `reference` marks a surface of known colour; a bare X, Y, W, H marks white paper.
        """
        if face is None and reference is None and not isinstance(photo, np.ndarray):
            return self.judge(crop_file(photo, self.finder))
        known, pixels = _reference_of(reference), pixels_of(photo)
        return self._with_reference(self.judge(crop_face(pixels, face, self.finder)), pixels, known)

    def follow(
        self,
        frame: Pixels,
        *,
        reference: Reference | tuple[float, float, float, float] | None = None,
    ) -> Prediction:
        """As `predict`, for one camera's frames in order. It starts from the last frame's eyes."""
        known, pixels = _reference_of(reference), np.ascontiguousarray(pixels_of(frame))

        def read(near: Face | None) -> Prediction:
            faces = self.finder.find(pixels, near)
            return self.judge(crop_first(pixels, faces, self.finder, LIVE_SAMPLES))

        return self._with_reference(self._track.next(read), pixels, known)

    def judge(self, crop: Crop) -> Prediction:
        """For a face that is aligned already."""
        outputs: dict[str, Any] = {}
        for name, values in self.run(crop.pixels[None]).items():
            if not np.isfinite(values).all():
                raise PhotoError(f"The model's {name} is not finite. Run `toolkit check` on it.")
            scalar = name != "shade_score" and values.size == 1
            outputs[name] = values.item() if scalar else values[0].astype(np.float64)
        outputs["uncertain"] = outputs["uncertain"] > 0.5
        outputs |= {"advice": crop.advice, "shades": self.shades, "colour_id": self.colour_id}
        return Prediction(**outputs, crop=crop)

    def _with_reference(
        self, plain: Prediction, pixels: Pixels, reference: Reference | None
    ) -> Prediction:
        if reference is None:
            return plain
        patch = cut_patch(pixels, reference, plain.crop.face)
        inputs = plain.crop.pixels, patch, plain.lab, plain.covariance, reference.lab
        colour = skin_colour(*self._corrected(inputs), self.contract)
        return replace(plain, **vars(colour), reference=reference).with_shade_scores()

    def _corrected(self, inputs: Sequence[ArrayLike]) -> tuple[Floats, Floats]:
        """The colour and covariance for one case of `REFERENCE_CONTRACT`, or its refusal."""
        named = zip(REFERENCE_CONTRACT.input_names, inputs, strict=True)
        outputs = self.surface_graph({name: np.asarray(one)[None] for name, one in named})
        if not all(np.isfinite(values).all() for values in outputs.values()):
            raise PhotoError(
                "The corrected colour is not finite. Run `toolkit check` on the model."
            )
        for fault in FAULTS:
            if outputs[fault].item() > MAX_FAULT:
                raise RefusedError(Refusal(f"reference_{fault}"))
        outputs = REFERENCE_CONTRACT.shaped(outputs)
        return outputs["lab"][0].astype(np.float64), outputs["covariance"][0].astype(np.float64)


def load_skin_model(
    path: Path | str | None = None,
    shades: Path | str | Shades | None = None,
    face_model: Path | str | None = None,
    *,
    allow_web_colours: bool = False,
    target: Target | None = None,
) -> Model:
    """As `load`, but any other model is refused."""
    shades = as_catalogue(shades, allow_web_colours)
    path = STARTER if path is None else Path(path)
    if is_in_bundle(path):
        bundle, names, targets = locate(path, target)
        require_skin_model(bundle)
        if bundle.contract.name not in names:
            raise InputError(f"{path} is not the skin model's file. Give {bundle.folder}.")
        return skin_model_in(bundle, targets, shades, face_model)
    if target is not None:
        raise InputError("--target chooses a file in a bundle. Give --model a bundle's folder.")
    from toolkit.network.checkpoint import load_checkpoint

    checkpoint = load_checkpoint(path)
    name = "the starter model" if checkpoint.is_starter else path.name
    return Model(name, checkpoint, shades, Finder(face_model))


def as_catalogue(shades: Path | str | Shades | None, allow_web_colours: bool) -> Shades | None:
    if isinstance(shades, Path | str):
        return read_shades(shades, allow_web_colours=allow_web_colours)
    return shades


def skin_model_in(
    bundle: Bundle, targets: list[Target], shades: Shades | None, face_model: Path | str | None
) -> Model:
    target, runner = open_first(bundle, targets)
    file, precision = bundle.model_path(target).name, bundle.record.files[target].precision
    name = f"{file} in {bundle.folder.resolve().name} ({precision}; {runner.runtime})"
    faces, quality, surface = (
        _graph_in(bundle, target, contract)
        for contract in (FINDER_CONTRACT, QUALITY_CONTRACT, REFERENCE_CONTRACT)
    )
    catalogue = shades_in(bundle.contract) if shades is None else shades
    finder = Finder(face_model, faces, quality)
    return Model(name, bundle, catalogue, finder, runner, shades is None, surface)


def is_in_bundle(path: Path) -> bool:
    """Whether this names a bundle or a file of one, and not a checkpoint."""
    restore_folder(path)
    return path.is_dir() or path.suffix in MODEL_SUFFIXES


def locate(path: Path, target: Target | None) -> tuple[Bundle, list[str], list[Target]]:
    """The bundle at or around `path`, and the models and files that are meant, lightest first."""
    if path.suffix not in MODEL_SUFFIXES or (path / RECORD).exists():
        bundle = open_bundle(path)
        names, present = [*bundle.models], bundle.lightest_first
    else:
        file, names, present = path.resolve(), [], [MODEL_SUFFIXES[path.suffix]]
        if folder := next((one for one in file.parents if (one / RECORD).exists()), None):
            bundle = open_bundle(folder)
            for name, model in bundle.models.items():
                names += [name] * (file in map(model.model_path, model.record.files))
        if not names:
            raise InputError(
                f"{path} is not a model file of a bundle. Give the folder that holds {RECORD}, "
                f"or a file in its {MODELS} folder."
            )
    if target is not None and target not in present:
        raise InputError(f"{path} has no {target} file; it has {', '.join(present)}.")
    return bundle, names, present if target is None else [target]


def open_first(model: BundledModel, targets: list[Target]) -> tuple[Target, Runner]:
    """The first file whose runtime is installed."""
    try:
        return targets[0], open_runner(model.model_path(targets[0]))
    except UnavailableError:
        if len(targets) == 1:
            raise
        return open_first(model, targets[1:])


def _graph_in(bundle: Bundle, target: Target, contract: Contract) -> Graph:
    """The one that the bundle's apps run. An older bundle may lack it, and gets the toolkit's."""
    if not (model := bundle.models.get(contract.name)):
        return packaged(contract)
    return Graph(model.model_path(target), open_runner(model.model_path(target)))


def _reference_of(given: Reference | tuple[float, float, float, float] | None) -> Reference | None:
    return given if given is None or isinstance(given, Reference) else Reference(given)


def pixels_of(photo: Path | str | Pixels) -> Pixels:
    if not isinstance(photo, np.ndarray):
        return read_photo(photo)
    if photo.dtype != np.uint8 or photo.shape[2:] != (3,) or not photo.size:
        raise PhotoError(
            f"Pixels must be uint8 sRGB of shape (height, width, 3), not {photo.dtype} of shape "
            f"{photo.shape}. Convert them, or pass the photo's path."
        )
    return photo
