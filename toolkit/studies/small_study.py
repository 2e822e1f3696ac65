"""Fine-tune on a few people, each of whom trains, calibrates and tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from toolkit.data.faces import Faces
from toolkit.data.folds import fold_people
from toolkit.data.identity import by_identity
from toolkit.domain.tuning import STEPS, Step, Tuning
from toolkit.evaluation.scoring import Predictions
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.checkpoint_info import CheckpointInfo, DataSummary
from toolkit.network.examples import count
from toolkit.network.people import remember
from toolkit.network.skin_net import SkinNet
from toolkit.studies.ladder import ALL_FOLDS, FOLDS, NO_FOLD, Folds, Ladder
from toolkit.training.adaptation import lighter_of
from toolkit.training.confidence import add_confidence
from toolkit.training.destination import NETWORK_PREFIX
from toolkit.training.devices import announce, start_accelerator
from toolkit.training.fitting import inherit, provenance
from toolkit.training.journal import Journal, run_settings
from toolkit.training.optimisation import Optimisation
from toolkit.training.plan import Plan
from toolkit.training.sets import spare_photos
from toolkit.training.testing import tested, verdicts_of


@dataclass(frozen=True)
class SmallStudy:
    """`faces` come from `recognised`. Unfinished networks are kept in the folder `states`."""

    start: Checkpoint
    faces: Faces
    plan: Plan
    unlabelled: Faces | None = None
    states: Path | None = None


def climb(study: SmallStudy) -> Checkpoint:
    """The simplest step that is reliably better, calibrated, and with its nested figures."""
    faces, plan = study.faces, study.plan
    fresh = np.flatnonzero(~faces.rows["seen"])
    fold = np.full(len(faces), -1)
    for number, part in enumerate(
        fold_people(by_identity(faces.rows).iloc[fresh], FOLDS, plan.seed)
    ):
        fold[fresh[part]] = number
    judges = faces.subset(fresh)
    announce(
        f"Cross-validating in {FOLDS} folds: {count(judges).people} people ({len(judges)} photos) "
        "each train, calibrate and test."
    )
    lightness = plan.unlabelled_lightness or faces.lab[:, 0].mean()
    lessons, trace = spare_photos(study.unlabelled, judges.rows, lightness)
    brief = replace(plan, recipe=replace(plan.recipe, epochs=plan.study_epochs), keep_norms=True)

    def train_everything(start: SkinNet, without: Folds) -> SkinNet:
        accelerator, held_out = start_accelerator(), ladder.photos_in(without)
        name = " and ".join(str(number + 1) for number in sorted(without))
        announce(f"Training without fold {name}." if without else "Training on everybody.")
        training, journal = faces.subset(~held_out), None
        if study.states is not None:
            settings = run_settings(brief, training, study.start.sha256, study.unlabelled)
            path = study.states / f"{NETWORK_PREFIX}{name.replace(' ', '-') or 'all'}"
            journal = Journal(path, settings, accelerator)
        torch.manual_seed(plan.seed)
        network = SkinNet(plan.architecture)
        inherit(network, start)
        watched = faces.subset(held_out) if without else None
        Optimisation(network, brief, accelerator, lessons).run(training, watched, journal)
        return network.cpu()

    ladder = Ladder(study.start, faces, fold, plan, train_everything)
    steps, errors = _try_steps(ladder)
    announce("Testing the choice on people who took no part in it.")
    kept, answers = ladder.choose(steps), _nested(ladder, study, steps)
    before = ladder.start.gaussians[0][fresh]
    verdicts = verdicts_of(judges, before, answers.mean)
    if steps[0] == "recalibrate" and (kept == steps[0] or verdicts.overall.change.value >= 0):
        kept, answers = steps[0], _nested(ladder, study, steps[:1])
        verdicts = verdicts_of(judges, before, before)

    model = _model(ladder, study, kept, NO_FOLD)
    lighter = study.start.info.lighter
    if kept == "everything":  # the features are new
        lighter = lighter_of(model.network, faces if lessons is None else lessons.photos)
    if kept == "everything" and lessons is not None:
        data = model.info.data.model_copy(update={"unlabelled": count(lessons.photos)})
        model = model.with_info(data=data, seen=(*model.info.seen, *trace))
    elif lessons is not None:
        announce("Only tuning everything learns from unlabelled photos, and that was not kept.")
    if plan.confidence:
        model = add_confidence(model, faces.subset(fold != 0), faces.subset(fold == 0), plan.seed)
    tuning = Tuning(step=kept, verdicts=verdicts, folds=FOLDS, errors=errors)
    memory = remember(faces.people, faces.rows["content"])
    model = model.with_info(tuning=tuning, seen=(*model.info.seen, memory), lighter=lighter)
    return tested(model, judges, answers, faces)


def _try_steps(ladder: Ladder) -> tuple[list[Step], dict[Step, float | None]]:
    """The steps that are left to choose from, and the mean ΔE of each that was tried."""
    plan, steps = ladder.plan, list(STEPS)
    steps = steps[: steps.index(plan.up_to) + 1]
    if plan.method != ladder.start.network.architecture.method:
        steps = ["everything"]  # the other steps keep the head's kind
    errors: dict[Step, float | None] = {}
    for step in steps:
        announce(f"Trying to {STEPS[step]}.")
        slow = step == "everything" and len(steps) > 1
        given_up = slow and not ladder.stays_ahead(step, ladder.choose(steps[:-1]))
        errors[step] = None if given_up else float(ladder.errors(step, ALL_FOLDS).mean())
        if slow and not given_up and ladder.narrows(step):
            announce("That brings dark and light skin closer together, so it is passed over.")
    # Repeating the last step inside each fold costs ten more trainings, so only a winner gets them.
    if "everything" in steps and (not errors["everything"] or ladder.choose(steps) != "everything"):
        steps.pop()
    return steps, errors


def _nested(ladder: Ladder, study: SmallStudy, steps: Sequence[Step]) -> Predictions:
    """Each fold's answers from a model that was chosen, fitted and calibrated without it."""
    parts = []
    for fold in range(FOLDS):
        without = frozenset({fold})
        step = ladder.choose(steps, without)
        model = _model(ladder, study, step, without)
        mean, covariance = model.read(ladder.fitted(step, without).features)
        parts.append((mean, covariance, model.uncertain(mean, covariance)))
    photos = np.flatnonzero(ladder.fold >= 0)
    own = ladder.fold[photos], photos
    return Predictions(*(np.stack(p)[own] for p in zip(*parts, strict=True) if p[0] is not None))


def _model(ladder: Ladder, study: SmallStudy, step: Step, without: Folds) -> Checkpoint:
    network, start, plan = ladder.fitted(step, without).network, study.start, study.plan
    trained = step == "everything"
    exposure = (trained and not plan.recipe.augment) or start.info.provenance.reads_exposure
    made = provenance(plan, start, exposure)
    info = CheckpointInfo(
        architecture=network.architecture,
        calibration=ladder.calibration(step, without),
        provenance=made.model_copy(update={"epochs": plan.study_epochs if trained else 0}),
        data=DataSummary(
            training=count(study.faces.subset(~ladder.photos_in(without))),
            calibration=count(study.faces.subset(ladder.photos_in(ALL_FOLDS - without))),
        ),
        seen=start.info.seen,
    )
    return Checkpoint(network, info)
