"""Cross-validate the steps from least change to most, and choose among them.

Every method takes `without`, the folds whose people it must leave out. Choosing without a fold,
and then testing on that fold, is what makes the figures nested.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from toolkit.data.faces import Faces
from toolkit.domain.colour import Floats
from toolkit.domain.combining import shared_error
from toolkit.domain.tuning import Step
from toolkit.evaluation.paired import paired_difference
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.checkpoint_info import Calibration
from toolkit.network.examples import features_of
from toolkit.network.gaussian import best_scale, rescale
from toolkit.network.skin_net import Gaussians, SkinNet
from toolkit.training.adaptation import map_to_instrument, tune_head, wobble_of
from toolkit.training.calibration import place_threshold
from toolkit.training.plan import Plan

FOLDS = 5
RISK = 0.1  # two-sided, so a step that gains nothing is kept once in twenty

Folds = frozenset[int]
Mask = NDArray[np.bool_]
# Trains all of a network further, on the photos of the study outside these folds.
Trainer = Callable[[SkinNet, Folds], SkinNet]

ALL_FOLDS: Folds = frozenset(range(FOLDS))
NO_FOLD: Folds = frozenset()


@dataclass(frozen=True)
class Fitted:
    """A network, and its trunk's output and uncalibrated answer for every photo of the study."""

    network: SkinNet
    features: Tensor
    gaussians: Gaussians


class Ladder:
    """`fold` numbers each photo's fold. People with -1 only ever train."""

    def __init__(
        self, start: Checkpoint, faces: Faces, fold: NDArray[np.intp], plan: Plan, train: Trainer
    ) -> None:
        self.faces, self.fold, self.plan, self._train = faces, fold, plan, train
        self.people = faces.rows["identity"].to_numpy(object)
        network = SkinNet(start.info.architecture.model_copy(update={"confidence": False})).eval()
        network.load_state_dict(start.network.state_dict(), strict=False)
        features = features_of(network, faces, "Reading the photos")
        self.start = Fitted(network, features, network.gaussians(features))
        self._lighter = start.info.lighter
        self._wobble: Floats | None = None
        self._fitted: dict[tuple[Step, Folds], Fitted] = {}

    def photos_in(self, folds: Folds) -> Mask:
        return np.isin(self.fold, list(folds))

    def fitted(self, step: Step, without: Folds) -> Fitted:
        """One step's network, which learned from everybody outside these folds."""
        if step == "recalibrate":
            return self.start
        if (step, without) not in self._fitted:
            self._fitted[step, without] = self._fit(step, without)
        return self._fitted[step, without]

    def errors(self, step: Step, tested: Folds, without: Folds = NO_FOLD) -> Floats:
        """The ΔE of each photo in the `tested` folds, by a network that did not learn from it."""
        mean, _ = self._out_of_fold(step, tested, without)
        return np.asarray(np.linalg.norm(self.faces.lab[self.photos_in(tested)] - mean, axis=1))

    def choose(self, steps: Sequence[Step], without: Folds = NO_FOLD) -> Step:
        """Climb from the first step. A higher one takes over only if it is reliably better."""
        tested, kept = ALL_FOLDS - without, steps[0]
        people = self.people[self.photos_in(tested)]
        for step in steps[1:]:
            if step == "everything" and self.narrows(step, without):
                continue  # the lower steps are fitted so that they cannot
            old, new = (self.errors(one, tested, without) for one in (kept, step))
            if paired_difference(old, new, people, RISK).verdict == "better":
                kept = step
        return kept

    def stays_ahead(self, step: Step, rival: Step) -> bool:
        """Try a slow step one fold after another, and give up as soon as it is behind."""
        so_far = (frozenset(range(count + 1)) for count in range(FOLDS))
        return all(self.errors(step, f).mean() < self.errors(rival, f).mean() for f in so_far)

    def calibration(self, step: Step, without: Folds) -> Calibration | None:
        """From errors out of fold. Only the threshold is placed on the network's own Σ."""
        mean, covariance = self.fitted(step, without).gaussians
        if covariance is None:
            return None
        own = self.photos_in(ALL_FOLDS - without)
        unseen_mean, unseen_covariance = self._out_of_fold(step, ALL_FOLDS - without, without)
        assert unseen_covariance is not None
        faces = self.faces.subset(own)
        errors = faces.lab - unseen_mean
        beta = best_scale(errors, unseen_covariance)
        shared = shared_error(errors, rescale(unseen_covariance, beta), faces.people)
        placed = place_threshold(faces, mean[own], covariance[own], beta, self.plan.flag_rate)
        return placed.model_copy(update={"shared_error": shared})

    def narrows(self, step: Step, without: Folds = NO_FOLD) -> bool:
        """Whether it answers dark and light skin more alike than the start does, out of fold."""
        own = self.photos_in(ALL_FOLDS - without)
        mean, _ = self._out_of_fold(step, ALL_FOLDS - without, without)
        change = mean - self.start.gaussians[0][own]
        return bool(np.cov(change[:, 0], self.faces.lab[own, 0])[0, 1] < 0)

    def _out_of_fold(self, step: Step, tested: Folds, without: Folds) -> Gaussians:
        parts = [self.fitted(step, without | {fold}).gaussians for fold in sorted(tested)]
        photos = np.flatnonzero(self.photos_in(tested))
        own = np.searchsorted(sorted(tested), self.fold[photos]), photos
        covariances = [covariance for _, covariance in parts if covariance is not None]
        means = np.stack([mean for mean, _ in parts])
        return means[own], np.stack(covariances)[own] if covariances else None

    def _fit(self, step: Step, without: Folds) -> Fitted:
        """Both higher steps go on from the affine map."""
        below = self.fitted("recalibrate" if step == "affine" else "affine", without)
        network, features = copy.deepcopy(below.network), below.features
        if step == "everything":
            network = self._train(network, without)
            features = features_of(network, self.faces, "Reading the photos")
        own = np.flatnonzero(~self.photos_in(without))
        lesson = features[own], self.faces.lab[own], self.people[own]
        if step == "head":
            if self._wobble is None:
                self._wobble = wobble_of(network, self.faces, features, self.plan.seed)
            tune_head(network.head, *lesson, self._wobble, self._lighter)
        elif step == "affine":
            map_to_instrument(network.head, *lesson, self._lighter)
        else:  # training saw relit views, and not the photos as they were taken
            map_to_instrument(network.head, *lesson)
        return Fitted(network, features, network.gaussians(features))
