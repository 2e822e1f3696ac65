"""Score one model on people whom it has never seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from export.base.console import step
from export.base.errors import InputError
from export.bundle.folder import Bundle
from toolkit.data.faces import load_faces
from toolkit.data.identity import identify
from toolkit.data.manifest import Manifest, read_manifest
from toolkit.evaluation.answers import colours, predict_faces
from toolkit.evaluation.baselines import cheek_colours, score_baselines
from toolkit.evaluation.consistency import measure_consistency
from toolkit.evaluation.following import measure_following
from toolkit.evaluation.gates import Limits, judge
from toolkit.evaluation.report.destination import clear_destination
from toolkit.evaluation.report.examples import Material
from toolkit.evaluation.report.page import write_evaluation
from toolkit.evaluation.results import Evaluation
from toolkit.evaluation.scoring import score
from toolkit.evaluation.summary import summarise
from toolkit.evaluation.truth import check_best_shades, truth_of
from toolkit.evaluation.upgrade import measure_upgrade
from toolkit.evaluation.wrong_bands import rank_predictors
from toolkit.network.checkpoint import Checkpoint, load_source
from toolkit.predict.model import Model, load

File = Path | str


def evaluate(
    model: File | None = None,
    *,
    data: File,
    shades: File | None = None,
    checkpoint: File | None = None,
    against: File | None = None,
    against_checkpoint: File | None = None,
    max_error: float | None = None,
    max_band_gap: float | None = None,
    min_coverage: float | None = None,
    max_repeat: float | None = None,
    report: File | None = None,
    show_faces: bool = False,
    allow_web_colours: bool = False,
    face_model: File | None = None,
) -> Evaluation:
    """Evaluate a checkpoint, a bundle, a model file in a bundle or, by default, the starter.

    `checkpoint` is the one that a bundle was exported from. A manifest without readings gives
    consistency alone. A missed limit raises nothing: read `.gates` or `.passed`.
    """
    clear_destination(_path(report), show_faces)
    limits = Limits(max_error, max_band_gap, min_coverage, max_repeat)
    new = load(model, shades, face_model, allow_web_colours=allow_web_colours)
    source, catalogue = _source(new, checkpoint, "--model"), new.shades
    old, sources = None, [source]
    if against is not None:
        old = load(against)
        sources.append(_source(old, against_checkpoint, "--against-model"))
    elif against_checkpoint is not None:
        raise InputError("--against-model names the checkpoint behind --against. Give that too.")
    manifest = read_manifest(data, labelled=None)
    if "L" not in manifest.rows and (against or shades or show_faces):
        raise InputError(
            f"--against, --shades and --show-faces need instrument readings, and {data} has none. "
            "Add the columns L, a and b, or leave those options out."
        )
    unseen = _unseen(manifest, sources)
    check_best_shades(unseen, catalogue)
    faces = load_faces(unseen, new.finder)
    if faces.labelled and len(set(faces.people)) < 2:
        raise InputError(
            f"{data} has one person to score. The baselines are fitted on other people than they "
            "are scored on, so at least two are needed: add more."
        )

    predictions, cheeks = predict_faces(new, faces), cheek_colours(faces)
    result = Evaluation(
        model=new.name,
        seen_people=manifest.rows["person"].nunique() - unseen.rows["person"].nunique(),
        seen_photos=len(manifest.rows) - len(unseen.rows),
        photos_without_face=len(faces.missing),
        consistency=measure_consistency(faces, predictions, cheeks),
        following=measure_following(partial(colours, new), faces),
        gates=[],
    )
    material = None
    if faces.labelled:
        truth = truth_of(faces, catalogue)
        scored = score(truth, predictions)
        upgrade = None
        if old is not None:
            before = score(truth, predict_faces(old, faces))
            upgrade = measure_upgrade(old.name, before, scored, catalogue)
        with step("Resampling people for the intervals"):
            baselines = score_baselines(truth, cheeks, predictions.mean)
            accuracy = {
                "summary": summarise(scored.photos),
                "baselines": {name: summarise(one.photos) for name, one in baselines.items()},
                "wrong_bands": rank_predictors(scored),
                "upgrade": upgrade,
            }
        result = result.model_copy(update=accuracy)
        info = source.info
        method = info.architecture.method
        material = Material(faces, cheeks, {method: scored}, {method: info.history}, show_faces)
    result = result.model_copy(update={"gates": judge(result.summary, limits, result.consistency)})
    if report is not None:
        write_evaluation(Path(report), result, material)
    return result


def _source(model: Model, path: File | None, option: str) -> Checkpoint:
    """Only a checkpoint knows whom a model has seen. `option` is the flag that gave `path`."""
    if isinstance(model.source, Bundle):
        return load_source(model.source, _path(path), option)
    if path is not None:
        raise InputError(f"{option} names the checkpoint behind a bundle, and no bundle was given.")
    return model.source


def _unseen(manifest: Manifest, sources: Sequence[Checkpoint]) -> Manifest:
    people, rows = manifest.rows["person"], identify(manifest.rows)
    seen = np.any([source.seen_rows(rows) for source in sources], axis=0)
    if seen.all():
        raise InputError(
            f"All {len(set(people)):,} people in {manifest.path} trained or calibrated "
            f"{'one of the models' if len(sources) > 1 else 'the model'}, so nobody can be scored. "
            "Give a manifest with other people."
        )
    return replace(manifest, rows=manifest.rows[~seen].reset_index(drop=True))


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)
