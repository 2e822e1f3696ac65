"""The training loop. An epoch depends only on the state before it and on the seed."""

import math
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from numpy.typing import NDArray

from toolkit.data.faces import Faces
from toolkit.network.checkpoint_info import Epoch
from toolkit.network.examples import features_of
from toolkit.network.skin_net import SkinNet
from toolkit.training.journal import Journal
from toolkit.training.objective import Objective
from toolkit.training.plan import Plan
from toolkit.training.quantization import int8_arithmetic, round_weights
from toolkit.training.recipes import Recipe
from toolkit.training.unlabelled import Unlabelled
from toolkit_export.base.console import say, track
from toolkit_export.base.errors import InputError

WARM_UP = 0.1  # share of the steps
LARGEST_GRADIENT = 5.0
UNLABELLED_PER_LABELLED = 4  # photos in each step
DIVERGED_ERROR = 100.0  # ΔE from black to white


class Optimisation:
    """A network being fitted, with its optimiser."""

    def __init__(
        self,
        network: SkinNet,
        plan: Plan,
        accelerator: Accelerator,
        unlabelled: Unlabelled | None = None,
    ) -> None:
        self.network, self.plan, self.accelerator = network, plan, accelerator
        self.unlabelled = unlabelled
        parameters = list(network.to(accelerator.device).parameters())
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.ndim > 1]},
            {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0},
        ]
        adam = torch.optim.AdamW(groups, weight_decay=plan.recipe.weight_decay, fused=True)
        self.objective, self.optimiser = accelerator.prepare(
            Objective(network, plan.recipe.augment), adam
        )

    def run(self, training: Faces, held_out: Faces, journal: Journal | None) -> list[Epoch]:
        """Fit the network and leave it in evaluation mode. `held_out` is only watched."""
        recipe, main = self.plan.recipe, self.accelerator.is_main_process
        history = journal.restore(self.network, self.optimiser) if journal else []
        first_int8_epoch = recipe.epochs - round(recipe.epochs * recipe.int8_share)
        for epoch in range(len(history), recipe.epochs):
            tuning = epoch >= first_int8_epoch
            with int8_arithmetic(self.network.trunk) if tuning else nullcontext():
                figures = self._train(training, epoch)
                figures += self._watch(held_out)
            if not (np.isfinite(figures).all() and figures[0] < DIVERGED_ERROR):
                raise InputError(
                    f"Training diverged in epoch {epoch + 1} (mean ΔE {figures[0]:.3g}, loss "
                    f"{figures[1]:.3g}), so no model was written. Check the labels, and try a "
                    f"--learning-rate below {recipe.learning_rate:g}."
                    + (journal.diverged() if journal else "")
                )
            history.append(Epoch(**dict(zip(Epoch.model_fields, figures, strict=True))))
            if journal:
                journal.record(self.network, self.optimiser, history)
                if main:
                    say(
                        f"Epoch {epoch + 1} of {recipe.epochs}: ΔE {figures[0]:.2f} in training, "
                        f"{figures[2]:.2f} on held-out people"
                    )
        if recipe.int8_share > 0:
            round_weights(self.network.trunk)
        self.network.eval()
        return history

    def _train(self, examples: Faces, epoch: int) -> list[float]:
        accelerator, recipe = self.accelerator, self.plan.recipe
        batches = self._batches(len(examples), epoch)
        rng = np.random.default_rng((self.plan.seed, epoch, 1 + accelerator.process_index))
        torch.manual_seed(int(rng.integers(2**63)))
        shown: Iterable[NDArray[np.int64]] = batches
        if accelerator.is_main_process:
            shown = track(batches, f"Epoch {epoch + 1} of {recipe.epochs}")
        self.objective.train()
        lab, total = examples.lab, torch.zeros(2, device=accelerator.device)
        for step, batch in enumerate(shown):
            progress = (epoch + (step + 0.5) / len(batches)) / recipe.epochs
            for group in self.optimiser.param_groups:
                group["lr"] = learning_rate(recipe, progress)
            others = None
            if self.unlabelled is not None:
                others = self.unlabelled.draw(UNLABELLED_PER_LABELLED * len(batch), rng)
            loss, record = self.objective(examples.crops(batch), lab[batch], others)
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(self.objective.parameters(), LARGEST_GRADIENT)
            self.optimiser.step()
            self.optimiser.zero_grad()
            total += record
        return [float(value) for value in accelerator.reduce(total / len(batches), "mean")]

    def _batches(self, count: int, epoch: int) -> list[NDArray[np.int64]]:
        """This process's part of each step. Every photo is in exactly one."""
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        size = min(self.plan.recipe.batch_size, count)
        if size < 2 * processes:
            raise InputError(
                f"A step of {size} photos is too few for {processes} processes: batch "
                "normalisation needs two in each. Raise --batch-size, or add photos."
            )
        order = np.random.default_rng((self.plan.seed, epoch)).permutation(count)
        return [step[rank::processes] for step in np.array_split(order, count // size)]

    @torch.no_grad()
    def _watch(self, examples: Faces) -> list[float]:
        network = self.network.eval()
        features = features_of(network, examples, "Scoring held-out people")
        lab = torch.tensor(examples.lab, dtype=torch.float32, device=network.device)
        error = (lab - network.head.mean(features)).norm(dim=-1)
        figures = torch.stack((error.mean(), network.head.loss(features, lab).mean()))
        return [float(value) for value in self.accelerator.reduce(figures, "mean")]


def learning_rate(recipe: Recipe, progress: float) -> float:
    """The rate when `progress`, from 0 to 1, of the steps are done."""
    if not recipe.one_cycle:
        return recipe.learning_rate
    if progress < WARM_UP:
        return recipe.learning_rate * progress / WARM_UP
    return recipe.learning_rate * (1 + math.cos(math.pi * (progress - WARM_UP) / (1 - WARM_UP))) / 2
