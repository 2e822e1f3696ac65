"""Correct a model by a study, each of whose people trains, calibrates and tests."""

from collections.abc import Sequence

import numpy as np

from toolkit.data.faces import Faces
from toolkit.data.folds import fold_people
from toolkit.data.identity import by_identity
from toolkit.domain.coverage import lacking
from toolkit.domain.tuning import STEPS, Step, Tuning
from toolkit.evaluation.scoring import Predictions
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.checkpoint_info import CheckpointInfo, DataSummary
from toolkit.network.examples import count
from toolkit.network.people import remember
from toolkit.studies.ladder import ALL_FOLDS, FOLDS, NO_FOLD, Folds, Ladder
from toolkit.training.confidence import add_confidence
from toolkit.training.devices import announce
from toolkit.training.fitting import provenance
from toolkit.training.plan import Plan
from toolkit.training.testing import skill_of, tested, verdicts_of


def climb(start: Checkpoint, faces: Faces, plan: Plan, up_to: Step = "head") -> Checkpoint:
    """The simplest step that is reliably better, calibrated, and with its nested figures.

    `faces` come from `recognised`.
    """
    fresh, fold = np.flatnonzero(~faces.rows["seen"]), np.full(len(faces), -1)
    judges = faces.subset(fresh)
    for number, part in enumerate(fold_people(by_identity(judges.rows), FOLDS, plan.seed)):
        fold[fresh[part]] = number
    announce(
        f"Cross-validating in {FOLDS} folds: {count(judges).people} people ({len(judges)} photos) "
        "each train, calibrate and test."
    )
    ladder = Ladder(start, faces, fold, plan)
    steps = list(STEPS)[:-1][: list(STEPS).index(up_to) + 1]  # the trunk is never tuned here
    kept, before = ladder.choose(steps), ladder.answers[fresh]
    covered = ladder.fitted(kept, NO_FOLD).covered

    announce("Testing the choice on people who took no part in it.")
    # Readings that the starting model's answers do not follow teach nothing about people.
    believed = skill_of(judges, before, narrow=True).fault is None
    answers = _nested(ladder, steps)
    old, new = (np.linalg.norm(judges.lab - mean, axis=1).mean() for mean in (before, answers.mean))
    if kept == steps[0] or new >= old or not believed:
        kept, answers = steps[0], _nested(ladder, steps[:1])
    skill = skill_of(judges, answers.mean, narrow=bool(lacking(covered)))
    tuning = Tuning(
        step=kept,
        verdicts=verdicts_of(judges, before, answers.mean, skill),
        folds=FOLDS,
        errors={step: np.linalg.norm(ladder.errors(step), axis=1).mean() for step in steps},
        covered=covered,
        offset=ladder.fitted(kept, NO_FOLD).offset.round(2).tolist(),
    )
    model = _model(ladder, kept, NO_FOLD)
    if plan.confidence:
        if lacking(covered):
            announce("The confidence learns only from this study. Do not trust it for other skin.")
        model = add_confidence(model, faces.subset(fold != 0), faces.subset(fold == 0), plan.seed)
    seen = (*start.info.seen, remember(faces.people, faces.rows["content"]))
    return tested(model.with_info(tuning=tuning, skill=skill, seen=seen), judges, answers, faces)


def _nested(ladder: Ladder, steps: Sequence[Step]) -> Predictions:
    """Each fold's answers from a model that was chosen, fitted and calibrated without it."""
    parts = []
    for fold in range(FOLDS):
        without = frozenset({fold})
        model = _model(ladder, ladder.choose(steps, without), without)
        mean, covariance = model.read(ladder.features)
        parts.append((mean, covariance, model.uncertain(mean, covariance)))
    photos = np.flatnonzero(ladder.fold >= 0)
    own = ladder.fold[photos], photos
    return Predictions(*(np.stack(p)[own] for p in zip(*parts, strict=True) if p[0] is not None))


def _model(ladder: Ladder, step: Step, without: Folds) -> Checkpoint:
    network, start, faces = ladder.fitted(step, without).network, ladder.start, ladder.faces
    made = provenance(ladder.plan, start, start.info.provenance.reads_exposure)
    info = CheckpointInfo(
        architecture=network.architecture,
        calibration=ladder.calibration(step, without),
        provenance=made.model_copy(update={"epochs": 0}),
        data=DataSummary(
            training=count(faces.subset(~ladder.photos_in(without))),
            calibration=count(faces.subset(ladder.photos_in(ALL_FOLDS - without))),
        ),
        lighter=start.info.lighter,
    )
    return Checkpoint(network, info)
