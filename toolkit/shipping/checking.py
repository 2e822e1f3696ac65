"""Checks a bundle by its stored gates or the skin models', on reference cases or on photos."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from toolkit_export.base.batches import Array
from toolkit_export.base.errors import InputError
from toolkit_export.bundle.folder import Bundle, open_bundle
from toolkit_export.check.checking import check_bundle, reference_cases
from toolkit_export.check.gates import Cases, Gates
from toolkit_export.check.latency import MAX_SLOWDOWN
from toolkit_export.check.reports.report import Report
from toolkit_export.check.tasks import stored_gates
from toolkit_export.run.lanes.phone import Phone

from toolkit.domain.contract import require_skin_model
from toolkit.domain.finder_contract import FINDER_CONTRACT
from toolkit.domain.reference_contract import REFERENCE_CONTRACT
from toolkit.shipping.finder_gates import finder_gates
from toolkit.shipping.gates import skin_gates
from toolkit.shipping.reference_gates import reference_gates

MOST_PHOTOS = 10_000  # of a larger manifest, a seeded sample is judged

File = Path | str

_COMPANIONS_GATES: dict[str, Gates] = {
    FINDER_CONTRACT.name: finder_gates,
    REFERENCE_CONTRACT.name: reference_gates,
}


def check(
    bundle: File,
    *,
    on: Sequence[str] = (),
    targets: Sequence[str] = (),
    results: Sequence[File] = (),
    cases: int | None = None,
    data: File | None = None,
    model: File | None = None,
    face_model: File | None = None,
    baseline: File | None = None,
    max_slowdown: float = MAX_SLOWDOWN,
    max_latency_ms: float | None = None,
    listen: str | None = None,
    wait: float = Phone.wait,
) -> Report:
    """Judge a bundle's files against PyTorch. A failure raises nothing: read `.status`.

    With `data`, `model` is the checkpoint that the bundle came from; by default, the starter.
    """
    opened = open_bundle(bundle)
    gates = stored_gates(opened.contract)
    if gates is None:
        require_skin_model(opened)
    elif data or model or face_model:
        raise InputError(
            f"--data, --model and --face-model are for skin models, and {opened.folder} holds "
            f"{opened.contract.name}. Leave them out: its photos were judged when it was exported."
        )
    if cases is not None and cases < 1:
        raise InputError(f"--cases is {cases}; give at least 1.")
    main, labels = opened.contract.name, None
    chosen = {name: reference_cases(each, cases) for name, each in opened.models.items() if cases}
    if data is not None:
        chosen[main], labels = _photo_cases(opened, data, model, face_model, cases or MOST_PHOTOS)
    elif model is not None:
        raise InputError("--model gives PyTorch's answers for the photos of --data. Give that too.")
    return check_bundle(
        opened,
        gates or {main: skin_gates(opened.contract, labels)} | _COMPANIONS_GATES,
        on,
        targets=targets,
        cases=chosen,
        results=results,
        max_latency_ms=max_latency_ms,
        baseline=None if baseline is None else open_bundle(baseline),
        newcomers=[REFERENCE_CONTRACT.name],
        max_slowdown=max_slowdown,
        phone=Phone(listen, wait),
    )


def _photo_cases(
    bundle: Bundle, data: File, model: File | None, face_model: File | None, most: int
) -> tuple[Cases, Array | None]:
    from toolkit.data.faces import load_faces
    from toolkit.data.manifest import read_manifest
    from toolkit.data.shades import shades_in
    from toolkit.network.checkpoint import load_source
    from toolkit.photos.finder import Finder
    from toolkit.predict.model import Model

    checkpoint = load_source(bundle, None if model is None else Path(model), "--model")
    reference = Model("PyTorch", checkpoint, shades_in(bundle.contract))
    faces = load_faces(read_manifest(data, labelled=False), Finder(face_model))
    chosen = np.sort(np.random.default_rng(0).permutation(len(faces))[:most])
    crops = faces.crops(chosen)
    share = "all" if len(chosen) == len(faces) else f"a sample of {len(chosen):,} of the"
    description = f"{share} {len(faces):,} photos with a face in {Path(data).name}"
    names = [f"row {number}" for number in faces.rows["row"].iloc[chosen]]
    labels = faces.lab[chosen] if faces.labelled else None
    return Cases({"image": crops}, reference.run(crops), description, names), labels
