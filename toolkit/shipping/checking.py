"""Checks a bundle by its stored gates or the skin models', on reference cases or on photos."""

from pathlib import Path
from typing import Any

import numpy as np

from toolkit.domain.contract import require_skin_model
from toolkit.settings import SkinCheckSettings
from toolkit.shipping.side_models import SIDE_MODELS
from toolkit.shipping.skin_gates import skin_gates
from toolkit_export.base.batches import Array
from toolkit_export.base.errors import InputError
from toolkit_export.bundle.folder import Bundle, open_bundle
from toolkit_export.check.checking import judge_bundle
from toolkit_export.check.gates import Cases
from toolkit_export.check.reports.report import Report
from toolkit_export.tasks import stored_gates

MOST_PHOTOS = 10_000  # of a larger manifest, a seeded sample is judged


def check(bundle: Path | str, settings: SkinCheckSettings | None = None, **keywords: Any) -> Report:
    """Judge a bundle's files against PyTorch. A failure raises nothing: read `.status`."""
    settings, opened = SkinCheckSettings.of(settings, **keywords), open_bundle(bundle)
    stored = {name: its for name, m in opened.models.items() if (its := stored_gates(m.contract))}
    if gates := stored.get(opened.contract.name):
        if settings.data or settings.face_model:
            raise InputError(
                f"--data, --model and --face-model are for skin models, and {opened.folder} holds "
                f"{opened.contract.name}. Leave them out: its photos were judged when it was "
                "exported."
            )
        return judge_bundle(opened, dict.fromkeys(opened.models, gates) | stored, settings)
    require_skin_model(opened)
    photos, labels = (
        _photo_cases(opened, settings.data, settings) if settings.data else (None, None)
    )
    by_name = {name: model.gates for name, model in SIDE_MODELS.items()}
    by_name[opened.contract.name] = skin_gates(opened.contract, labels)
    return judge_bundle(opened, by_name | stored, settings, photos, SIDE_MODELS)


def _photo_cases(
    bundle: Bundle, data: Path, settings: SkinCheckSettings
) -> tuple[Cases, Array | None]:
    from toolkit.data.faces import load_faces
    from toolkit.data.manifest import read_manifest
    from toolkit.data.shades import shades_in
    from toolkit.network.checkpoint import load_source
    from toolkit.photos.finder import Finder
    from toolkit.predict.model import Model

    checkpoint = load_source(bundle, settings.model, "--model")
    reference = Model("PyTorch", checkpoint, shades_in(bundle.contract))
    faces = load_faces(read_manifest(data, labelled=False), Finder(settings.face_model))
    chosen = np.sort(
        np.random.default_rng(0).permutation(len(faces))[: settings.cases or MOST_PHOTOS]
    )
    crops = faces.crops(chosen)
    share = "all" if len(chosen) == len(faces) else f"a sample of {len(chosen):,} of the"
    description = f"{share} {len(faces):,} photos with a face in {data.name}"
    names = [f"row {number}" for number in faces.rows["row"].iloc[chosen]]
    labels = faces.lab[chosen] if faces.labelled else None
    return Cases({"image": crops}, reference.run(crops), description, names), labels
