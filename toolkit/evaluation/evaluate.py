"""Score one model on people whom it has never seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from toolkit.data.faces import load_faces
from toolkit.data.identity import identify
from toolkit.data.manifest import Manifest, read_manifest
from toolkit.evaluation.agreement import measure_agreement, references
from toolkit.evaluation.answers import fixed_bar, predict_faces
from toolkit.evaluation.baselines import cheek_colours, score_baselines
from toolkit.evaluation.consistency import distinct_photos, measure_consistency
from toolkit.evaluation.intervals import mean_estimates
from toolkit.evaluation.paired import verdicts_by_band
from toolkit.evaluation.report.examples import Material
from toolkit.evaluation.report.page import write_evaluation
from toolkit.evaluation.report.page_file import clear_destination
from toolkit.evaluation.requirements import judge
from toolkit.evaluation.results import SHARES, Against, Evaluation, Origin
from toolkit.evaluation.scoring import score
from toolkit.evaluation.steadiness import compare_steadiness
from toolkit.evaluation.summary import summarise
from toolkit.evaluation.truth import check_best_shades, truth_of
from toolkit.evaluation.upgrade import measure_upgrade
from toolkit.evaluation.wrong_bands import rank_predictors
from toolkit.network.checkpoint import Checkpoint, load_source
from toolkit.predict.model import Model, load_skin_model
from toolkit.settings import EvaluateSettings
from toolkit_export.base.console import step
from toolkit_export.base.errors import InputError
from toolkit_export.bundle.folder import Bundle

File = Path | str


def evaluate(
    model: File | None = None, settings: EvaluateSettings | None = None, **keywords: Any
) -> Evaluation:
    """Evaluate a checkpoint, a bundle, a model file in a bundle or, by default, the starter.

    A manifest without readings gives consistency and agreement alone. A missed limit raises
    nothing: read `.gates` or `.passed`.
    """
    settings = EvaluateSettings.of(settings, **keywords)
    data, shades, studio = settings.data, settings.shades, settings.studio
    clear_destination(settings.report, show_faces := settings.show_faces)
    web_colours = settings.allow_web_colours
    new = load_skin_model(
        _model_path(model), shades, settings.face_model, allow_web_colours=web_colours
    )
    source, catalogue = _source(new, settings.checkpoint, "--model"), new.shades
    old = load_skin_model(_model_path(settings.against)) if settings.against else None
    old_source = _old_source(old, settings.against_checkpoint, source) if old else None
    sources = [source] if old_source is None else [source, old_source]
    manifest = read_manifest(data, labelled=None)
    if "L" not in manifest.rows and (shades or show_faces):
        raise InputError(
            f"--shades and --show-faces need instrument readings, and {data} has none. "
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

    predictions, reference = predict_faces(new, faces), references(faces, studio)
    result = Evaluation(
        model=new.name,
        origin=Origin.of(manifest.path),
        seen_people=manifest.rows["person"].nunique() - unseen.rows["person"].nunique(),
        seen_photos=len(manifest.rows) - len(unseen.rows),
        photos_without_face=len(faces.missing),
        consistency=measure_consistency(faces, predictions),
        agreement=measure_agreement(reference, predictions.mean, studio),
        gates=[],
    )
    earlier = predict_faces(old, faces) if old else None
    material, verdicts, old_shares = None, None, {}
    if faces.labelled:
        truth, cheeks = truth_of(faces, catalogue), cheek_colours(faces)
        scored, upgrade = score(truth, predictions, fixed_bar(new)), None
        with step("Resampling people for the intervals"):
            if old and earlier:
                before = score(truth, earlier, fixed_bar(old))
                upgrade = measure_upgrade(old.name, before, scored, catalogue)
                errors = {"old": before.photos["delta_e"], "new": scored.photos["delta_e"]}
                verdicts = verdicts_by_band(scored.photos.assign(**errors))
                shares = before.photos.filter(items=[*SHARES])
                old_shares = mean_estimates(shares, before.photos["person"].cat.codes)
            baselines = score_baselines(truth, cheeks, predictions.mean, scored.bar_length)
            accuracy = {
                "summary": summarise(scored.photos),
                "baselines": {name: summarise(one.photos) for name, one in baselines.items()},
                "wrong_bands": rank_predictors(scored),
                "upgrade": upgrade,
            }
        result = result.model_copy(update=accuracy)
        method, history = source.info.architecture.method, source.info.history
        material = Material(faces, cheeks, {method: scored}, {method: history}, show_faces)
    elif earlier:
        kept = distinct_photos(faces)
        verdicts = compare_steadiness(
            earlier.mean[kept], predictions.mean[kept], faces.people[kept]
        )
        if flagged := measure_consistency(faces, earlier).overall.flagged:
            old_shares = {"flagged": flagged}
    verdict = None
    if old and earlier and verdicts:
        agreed = measure_agreement(reference, earlier.mean, studio).overall
        verdict = Against(
            **dict(verdicts),
            old_model=old.name,
            basis="accuracy" if faces.labelled else "consistency",
            colour_shift=np.linalg.norm(predictions.mean - earlier.mean, axis=1).mean(),
            old_may_have_seen_them=old_source is None,
            old_agreement=agreed.agreement_l,
            old_shares=old_shares,
        )
    gates = judge(result.summary, settings, result.consistency, verdict)
    result = result.model_copy(update={"verdict": verdict, "gates": gates})
    if settings.report:
        write_evaluation(settings.report, result, material)
    return result


def _model_path(model: File | None) -> File | None:
    """The word `starter` means the starter model, unless a file or folder here has that name."""
    return None if str(model) == "starter" and not Path("starter").exists() else model


def _old_source(old: Model, path: File | None, new: Checkpoint) -> Checkpoint | None:
    """A checkpoint that knows whom the old model has seen, if one is at hand.

    The comparison can do without: people whom only the old model has seen flatter the old model.
    """
    if path is not None or old.is_starter or not isinstance(old.source, Bundle):
        return _source(old, path, "--against-model")
    origin = old.source.record.source_sha256
    # A checkpoint also remembers the people of the one that it was fine-tuned from.
    return new if origin and origin in (new.sha256, new.info.provenance.starting_weights) else None


def _source(model: Model, path: File | None, option: str) -> Checkpoint:
    """Only a checkpoint knows whom a model has seen. `option` is the flag that gave `path`."""
    if isinstance(model.source, Bundle):
        return load_source(model.source, path, option)
    if path is not None:
        raise InputError(f"{option} names the checkpoint behind a bundle, and no bundle was given.")
    return model.source


def _unseen(manifest: Manifest, sources: Sequence[Checkpoint]) -> Manifest:
    people, rows = manifest.rows["person"], identify(manifest.rows)
    seen = np.any([source.seen_rows(rows) for source in sources], axis=0)
    if seen.all():
        tuning = sources[0].info.tuning
        stored = f" Training already judged it, and found: {tuning.conclusion}" if tuning else ""
        raise InputError(
            f"All {len(set(people)):,} people in {manifest.path} trained or calibrated "
            f"{'one of the models' if len(sources) > 1 else 'the model'}, so nobody can be scored. "
            f"Give a manifest with other people.{stored}"
        )
    return replace(manifest, rows=manifest.rows[~seen].reset_index(drop=True))
