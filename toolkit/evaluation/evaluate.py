"""Score one model on people whom it has never seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from export.base.console import step
from export.base.errors import InputError
from toolkit.data.faces import load_faces
from toolkit.data.identity import identify
from toolkit.data.manifest import Manifest, read_manifest
from toolkit.data.shades import read_shades
from toolkit.evaluation.baselines import cheek_colours, score_baselines
from toolkit.evaluation.consistency import measure_consistency
from toolkit.evaluation.following import measure_following
from toolkit.evaluation.gates import Limits, judge
from toolkit.evaluation.report.destination import clear_destination
from toolkit.evaluation.report.examples import Material
from toolkit.evaluation.report.page import write_evaluation
from toolkit.evaluation.results import Evaluation
from toolkit.evaluation.scoring import score
from toolkit.evaluation.subject import Subject, open_subject
from toolkit.evaluation.summary import summarise
from toolkit.evaluation.truth import check_best_shades, truth_of
from toolkit.evaluation.upgrade import measure_upgrade
from toolkit.evaluation.wrong_bands import rank_predictors
from toolkit.photos.finder import Finder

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
    subject = open_subject(_path(model), _path(checkpoint), "--model")
    old = None
    if against is not None:
        old = open_subject(Path(against), _path(against_checkpoint), "--against-model")
    elif against_checkpoint is not None:
        raise InputError("--against-model names the checkpoint behind --against. Give that too.")
    catalogue = subject.shades
    if shades is not None:
        catalogue = read_shades(shades, allow_web_colours=allow_web_colours)
    manifest = read_manifest(data, labelled=None)
    if "L" not in manifest.rows and (against or shades or show_faces):
        raise InputError(
            f"--against, --shades and --show-faces need instrument readings, and {data} has none. "
            "Add the columns L, a and b, or leave those options out."
        )
    unseen = _unseen(manifest, [subject] if old is None else [subject, old])
    check_best_shades(unseen, catalogue)
    faces = load_faces(unseen, Finder(face_model))
    if faces.labelled and len(set(faces.people)) < 2:
        raise InputError(
            f"{data} has one person to score. The baselines are fitted on other people than they "
            "are scored on, so at least two are needed: add more."
        )

    predictions, cheeks = subject.predict(faces), cheek_colours(faces)
    result = Evaluation(
        model=subject.name,
        seen_people=manifest.rows["person"].nunique() - unseen.rows["person"].nunique(),
        seen_photos=len(manifest.rows) - len(unseen.rows),
        photos_without_face=len(faces.missing),
        consistency=measure_consistency(faces, predictions, cheeks),
        following=measure_following(subject.colours, faces),
        gates=[],
    )
    material = None
    if faces.labelled:
        truth = truth_of(faces, catalogue)
        scored = score(truth, predictions)
        upgrade = None
        if old is not None:
            upgrade = measure_upgrade(old.name, score(truth, old.predict(faces)), scored, catalogue)
        with step("Resampling people for the intervals"):
            baselines = score_baselines(truth, cheeks, predictions.mean)
            accuracy = {
                "summary": summarise(scored.photos),
                "baselines": {name: summarise(one.photos) for name, one in baselines.items()},
                "wrong_bands": rank_predictors(scored),
                "upgrade": upgrade,
            }
        result = result.model_copy(update=accuracy)
        info = subject.checkpoint.info
        method = info.architecture.method
        material = Material(faces, cheeks, {method: scored}, {method: info.history}, show_faces)
    result = result.model_copy(update={"gates": judge(result.summary, limits, result.consistency)})
    if report is not None:
        write_evaluation(Path(report), result, material)
    return result


def _unseen(manifest: Manifest, subjects: Sequence[Subject]) -> Manifest:
    people, rows = manifest.rows["person"], identify(manifest.rows)
    seen = np.any([subject.checkpoint.seen_rows(rows) for subject in subjects], axis=0)
    if seen.all():
        raise InputError(
            f"All {len(set(people)):,} people in {manifest.path} trained or calibrated "
            f"{' or '.join(subject.name for subject in subjects)}, so nobody can be scored. "
            "Give a manifest with other people."
        )
    return replace(manifest, rows=manifest.rows[~seen].reset_index(drop=True))


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)
