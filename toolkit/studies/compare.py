"""The paper's comparison of six methods, by cross-validation on the user's own data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from toolkit.data.faces import Faces, load_faces
from toolkit.data.manifest import read_manifest
from toolkit.data.shades import read_shades
from toolkit.domain.colour import Floats
from toolkit.evaluation.answers import predict_checkpoint
from toolkit.evaluation.baselines import cheek_colours, score_baselines
from toolkit.evaluation.intervals import mean_estimates
from toolkit.evaluation.report.examples import Material
from toolkit.evaluation.report.page import write_comparison
from toolkit.evaluation.report.page_file import clear_destination
from toolkit.evaluation.results import Comparison, MethodResult, Origin
from toolkit.evaluation.scoring import Predictions, Scored, score
from toolkit.evaluation.summary import summarise
from toolkit.evaluation.truth import check_best_shades, truth_of
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.heads import HEADS
from toolkit.photos.finder import Finder
from toolkit.settings import CompareSettings, TrainSettings
from toolkit.studies.cross_validation import FITTED, Fold, fit_folds, make_folds
from toolkit.studies.timing import time_models
from toolkit.training.plan import plan_of
from toolkit_export.base.console import step, track
from toolkit_export.base.errors import InputError
from toolkit_export.run.lanes.hardware import this_machine


def compare(
    data: Path | str, settings: CompareSettings | None = None, **keywords: Any
) -> Comparison:
    """Cross-validate all six methods with the same trunk, folds, seed and number of steps.

    Networks are kept in the user's cache, so the same call goes on where an earlier one stopped.
    """
    settings = CompareSettings.of(settings, **keywords)
    folds, shades, report = settings.folds, settings.shades, settings.report
    clear_destination(report, settings.show_faces)
    if folds < 2:
        raise InputError(f"--folds is {folds}; give at least 2.")
    plan = plan_of(settings.part(TrainSettings))
    catalogue = (
        read_shades(shades, allow_web_colours=settings.allow_web_colours) if shades else None
    )
    manifest = read_manifest(data)
    origin = Origin.of(manifest.path)
    check_best_shades(manifest, catalogue)
    faces = load_faces(manifest, Finder(settings.face_model))
    splits = make_folds(faces, folds, plan.seed)
    models = fit_folds(faces, splits, plan)

    truth, cheeks = truth_of(faces, catalogue), cheek_colours(faces)
    scored = {
        method: score(truth, _out_of_fold(faces, splits, [fold[method] for fold in models]))
        for method in track(HEADS, "Scoring the methods")
    }
    times = time_models(models[0], faces.crops([0])[0])
    with step("Resampling people for the intervals"):
        baselines = score_baselines(truth, cheeks, scored["none"].predictions.mean)
        result = Comparison(
            origin=origin,
            folds=folds,
            recipe=plan.recipe_name,
            epochs=plan.recipe.epochs,
            seed=plan.seed,
            photos_without_face=len(faces.missing),
            timed_on=f"PyTorch {torch.__version__} on one thread of {this_machine()}",
            methods={m: _result(scored[m], scored["none"], splits, times[m]) for m in HEADS},
            baselines={name: summarise(baseline.photos) for name, baseline in baselines.items()},
        )
    if report is not None:
        histories = {method: models[0][method].info.history for method in FITTED}
        material = Material(faces, cheeks, scored, histories, settings.show_faces)
        write_comparison(report, result, material)
    return result


def _out_of_fold(faces: Faces, folds: Sequence[Fold], models: Sequence[Checkpoint]) -> Predictions:
    """Each photo's prediction by the network of the fold that tests it, in the manifest's order."""
    pairs = zip(models, folds, strict=True)
    parts = [vars(predict_checkpoint(model, faces.subset(fold.test))) for model, fold in pairs]
    order = np.argsort(np.concatenate([fold.test for fold in folds]))
    given = [name for name, values in parts[0].items() if values is not None]
    return Predictions(**{name: np.concatenate([p[name] for p in parts])[order] for name in given})


def _result(scored: Scored, plain: Scored, folds: Sequence[Fold], times: Floats) -> MethodResult:
    error, plain_error = scored.photos["delta_e"], plain.photos["delta_e"]
    excess = pd.DataFrame({"excess": (error - plain_error) / plain_error.mean()})
    return MethodResult(
        summary=summarise(scored.photos),
        fold_delta_e=[error.iloc[fold.test].mean() for fold in folds],
        excess_error=mean_estimates(excess, scored.photos["person"].cat.codes)["excess"],
        median_ms=float(np.median(times)),
        p95_ms=float(np.percentile(times, 95)),
    )
