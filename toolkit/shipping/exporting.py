"""Exports a skin checkpoint: which pictures calibrate, which judge, and what the bundle holds."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolkit.data.faces import Faces, load_faces
from toolkit.data.folds import split_people
from toolkit.data.identity import by_identity, identify
from toolkit.data.manifest import read_manifest
from toolkit.data.shades import read_shades
from toolkit.network.checkpoint import Checkpoint, load_checkpoint
from toolkit.network.fused import QUANTIZED, fuse
from toolkit.photos.finder import Finder
from toolkit.sdk.packages import write_app
from toolkit.settings import AnyNetworkSettings, ExportSettings
from toolkit.shipping.card import write_card
from toolkit.shipping.side_models import SIDE_MODELS
from toolkit.shipping.skin_gates import skin_gates
from toolkit.shipping.usefulness import require_skill
from toolkit.simulator.faces import drawn_faces
from toolkit_export.base.batches import Array
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError
from toolkit_export.bundle.destination import Destination
from toolkit_export.bundle.folder import Bundle
from toolkit_export.bundle.record import BundleRecord
from toolkit_export.contract import Contract
from toolkit_export.pipeline import Exportable, Options, PrivateCases, export_models
from toolkit_export.settings import ModelSettings

REFERENCE_FACES = 256
CALIBRATION_FACES = 256  # of each kind, drawn and the user's
MOST_PHOTOS_JUDGED = 2_000

_REFERENCE_SEED, _CALIBRATION_SEED = 7_001, 7_002


def export_model(
    model: Path | str | None = None, settings: ExportSettings | None = None, **keywords: Any
) -> Bundle:
    """Export a checkpoint, or the starter, into a bundle whose every file passed its gate."""
    settings = ExportSettings.of(settings, **keywords)
    networks = "a MODEL that is net.pt2, file.py:function, timm:NAME or hf:NAME"
    settings.refuse(AnyNetworkSettings, f"is for {networks}, not for a skin checkpoint")
    destination = Destination(settings.out, settings.overwrite)
    checkpoint = open_checkpoint(model)
    finish = partial(finish_skin, checkpoint)
    options = settings.part(Options, targets=settings.targets, finish=finish)
    return export_models(prepare_skin(checkpoint, settings), destination, options)


def open_checkpoint(model: Path | str | None) -> Checkpoint:
    return load_checkpoint(None if model == "starter" else model)


def finish_skin(checkpoint: Checkpoint, folder: Path, record: BundleRecord) -> None:
    write_app(folder, record)
    write_card(folder, record, checkpoint)


def prepare_skin(checkpoint: Checkpoint, settings: ExportSettings) -> list[Exportable]:
    """The skin model, and then its companions."""
    data, shades, precision = settings.data, settings.shades, settings.precision
    catalogue = (
        read_shades(shades, allow_web_colours=settings.allow_web_colours) if shades else None
    )
    if catalogue and catalogue.columns:
        say(f"These columns of {shades} go into the app too: {', '.join(catalogue.columns)}.")
    fused = fuse(checkpoint, catalogue, settings.bar_length)
    if checkpoint.is_starter:
        say("Using the starter model, whose accuracy on real photos is unmeasured.")

    calibration: Array | None = None
    private, unseen = None, None
    if data is not None or checkpoint.is_starter:
        # Drawn faces always take part, since `check` will run the file on some.
        calibration, _ = drawn_faces(CALIBRATION_FACES, _CALIBRATION_SEED)
        if data is not None:
            faces = load_faces(read_manifest(data, labelled=False), Finder(settings.face_model))
            rows = identify(faces.rows)
            faces, seen = replace(faces, rows=by_identity(rows)), checkpoint.seen_rows(rows)
            own, private = _split(faces, seen, checkpoint, fused.contract)
            calibration, unseen = np.concatenate([calibration, own]), faces.subset(~seen)
    elif precision == "int8":
        raise InputError("int8 needs this model's real pictures to set its ranges. Add --data.")
    elif precision == "auto":
        say("Not trying int8: its ranges need this model's real pictures, given with --data.")
    require_skill(checkpoint, unseen)

    skin = Exportable(
        fused,
        fused.contract,
        cases=drawn_faces(REFERENCE_FACES, _REFERENCE_SEED)[0],
        gates=skin_gates(fused.contract),
        trunk=QUANTIZED,
        calibration=calibration,
        private=private,
        source_sha256=checkpoint.sha256,
        own=settings.part(ModelSettings),
    )
    return [skin, *(model.exportable() for model in SIDE_MODELS.values())]


def _split(
    faces: Faces, seen: NDArray[np.bool_], checkpoint: Checkpoint, contract: Contract
) -> tuple[Array, PrivateCases]:
    """Half of the people calibrate the quantizer, and the other half judge the file."""
    calibrating, judging = split_people(faces.rows, [1, 1], seed=0)
    random = np.random.default_rng(0)
    calibrating = random.permutation(calibrating)[:CALIBRATION_FACES]
    judging = np.sort(random.permutation(judging)[:MOST_PHOTOS_JUDGED])
    gates = skin_gates(contract, faces.lab[judging] if faces.labelled else None)
    name = "held-out photos" if checkpoint.knows_its_photos else "photos"
    if known := seen[judging].sum():
        name = f"photos ({known} of people whom the model has seen)"
    return faces.crops(calibrating), PrivateCases(name, faces.crops(judging), gates)
