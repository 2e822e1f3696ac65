"""Cross-validate the steps from least change to most, and choose among them.

Every method takes `without`, the folds whose people it must leave out. Choosing without a fold,
and then testing on that fold, is what makes the figures nested.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from toolkit.data.faces import Faces
from toolkit.domain.colour import Floats
from toolkit.domain.coverage import Spans, covered_by
from toolkit.domain.tuning import Step
from toolkit.evaluation.paired import paired_difference
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.checkpoint_info import Calibration
from toolkit.network.examples import features_of
from toolkit.network.skin_net import SkinNet
from toolkit.training.adaptation import (
    Lesson,
    instrument_offset,
    map_to_instrument,
    tune_head,
    wobble_of,
)
from toolkit.training.calibration import calibration_of
from toolkit.training.plan import Plan
from toolkit.training.protection import confined, corrected

FOLDS = 5
RISK = 0.1  # two-sided, so a step that gains nothing is kept once in twenty

Folds = frozenset[int]

ALL_FOLDS: Folds = frozenset(range(FOLDS))
NO_FOLD: Folds = frozenset()


@dataclass(frozen=True)
class Fitted:
    """A network, its colour for every photo of the study, and how far its changes hold."""

    network: SkinNet
    mean: Floats
    covered: Spans
    offset: Floats


class Ladder:
    """`fold` numbers each photo's fold. People with -1 only ever train."""

    def __init__(self, start: Checkpoint, faces: Faces, fold: NDArray[np.intp], plan: Plan) -> None:
        self.start, self.faces, self.fold, self.plan = start, faces, fold, plan
        self.people = faces.rows["identity"].to_numpy(object)
        self.network = start.network.with_confidence(False)
        self.features = features_of(self.network, faces, "Reading the photos")
        self.answers, self._covariance = self.network.gaussians(self.features)
        self._fitted: dict[tuple[Step, Folds], Fitted] = {}

    def photos_in(self, folds: Folds) -> NDArray[np.bool_]:
        return np.isin(self.fold, list(folds))

    def fitted(self, step: Step, without: Folds) -> Fitted:
        """One step's network, which learned from everybody outside these folds."""
        if (step, without) not in self._fitted:
            self._fitted[step, without] = self._fit(step, without)
        return self._fitted[step, without]

    def errors(self, step: Step, without: Folds = NO_FOLD) -> Floats:
        """The error of each photo in the other folds, by a network that did not learn from it."""
        mean = np.empty_like(self.answers)
        for fold in ALL_FOLDS - without:
            mean[self.fold == fold] = self.fitted(step, without | {fold}).mean[self.fold == fold]
        own = self.photos_in(ALL_FOLDS - without)
        return np.asarray(self.faces.lab[own] - mean[own])

    def choose(self, steps: Sequence[Step], without: Folds = NO_FOLD) -> Step:
        """Climb from the first step. A higher one takes over only if it is reliably better."""
        people, kept = self.people[self.photos_in(ALL_FOLDS - without)], steps[0]
        for step in steps[1:]:
            old, new = (np.linalg.norm(self.errors(one, without), axis=1) for one in (kept, step))
            if paired_difference(old, new, people, RISK).verdict == "better":
                kept = step
        return kept

    def calibration(self, step: Step, without: Folds) -> Calibration | None:
        """From errors out of fold. Only the threshold is placed on the network's own colours."""
        if self._covariance is None or (old := self.start.info.calibration) is None:
            return None
        own, fitted = self.photos_in(ALL_FOLDS - without), self.fitted(step, without)
        faces, covariance = self.faces.subset(own), self._covariance[own]
        errors = self.errors(step, without)
        new = calibration_of(faces, fitted.mean[own], errors, covariance, self.plan.flag_rate)
        return confined(new, old, fitted.offset, fitted.covered)

    @cached_property
    def _wobble(self) -> Floats:
        return wobble_of(self.network, self.faces, self.features, self.plan.seed)

    def _fit(self, step: Step, without: Folds) -> Fitted:
        own, head = ~self.photos_in(without), self.network.head
        lab, people = self.faces.lab[own], self.people[own]
        covered = covered_by(lab, people)
        if step == "recalibrate":
            return Fitted(self.network, self.answers, covered, np.zeros(3))
        features = self.features.double().numpy()[own]
        lighter = np.reshape(self.start.info.lighter, (-1, features.shape[1]))
        lesson = Lesson(features, self.answers[own], lab, people, lighter)
        offset = instrument_offset(lesson)
        if step == "head":
            change = tune_head(head, lesson, self._wobble)
        else:
            change = map_to_instrument(head, lesson)
        network = corrected(self.network, offset, change, covered)
        return Fitted(network, network.gaussians(self.features)[0], covered, offset)
