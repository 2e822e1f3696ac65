"""What a run keeps on disk after each epoch: the state to resume from, and TensorBoard logs."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import torch
from accelerate import Accelerator
from pydantic import BaseModel, JsonValue, ValidationError
from torch import nn
from torch.optim import Optimizer

from toolkit.data.faces import Faces
from toolkit.data.manifest import ESTIMATE
from toolkit.network.checkpoint_info import Epoch
from toolkit.network.tensor_file import read_tensors, write_tensors
from toolkit.training.curves import Curves
from toolkit.training.plan import Plan
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError

KIND = "training state"


class State(BaseModel):
    """The part of the state that is not tensors. Random numbers restart from the seed."""

    settings: dict[str, JsonValue]
    history: list[Epoch]
    loss_scaler: dict[str, JsonValue] | None
    diverged: bool = False  # in the next epoch, so the run may go on at another learning rate


def state_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.resume")


def logs_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.logs")


def run_settings(
    plan: Plan, training: Faces, starting_weights: str, unlabelled: Faces | None = None
) -> dict[str, JsonValue]:
    """All that decides the weights, and so must not change between two parts of a run."""
    return asdict(plan.recipe) | {
        "method": plan.method,
        "seed": plan.seed,
        "init": starting_weights,
        "photos": training.digest,
        "labels": hashlib.sha256(training.lab.tobytes()).hexdigest(),
        "unlabelled_lightness": plan.unlabelled_lightness,
        "unlabelled": None if unlabelled is None else _unlabelled_digest(unlabelled),
    }


def _unlabelled_digest(faces: Faces) -> str:
    who = faces.rows["person"].factorize()[0]
    estimates = faces.rows.filter(items=[ESTIMATE]).to_numpy()
    return hashlib.sha256(faces.digest.encode() + who.tobytes() + estimates.tobytes()).hexdigest()


class Journal:
    """Every process reads it; only the first one writes."""

    def __init__(self, out: Path, settings: dict[str, JsonValue], accelerator: Accelerator) -> None:
        self.path, self.logs = state_path(out), logs_path(out)
        self.settings, self.accelerator = settings, accelerator
        self.curves: Curves | None = None

    def restore(self, network: nn.Module, optimiser: Optimizer) -> list[Epoch]:
        """Load the last finished epoch, if there is one, and return the history up to it."""
        history = self._load(network, optimiser) if self.path.exists() else []
        done = torch.tensor([len(history)], device=self.accelerator.device)
        if (self.accelerator.gather(done) != done).any():
            raise InputError(
                f"Not every host sees the same {self.path}. Put --out on a shared disk."
            )
        if self.accelerator.is_main_process:
            self.curves = Curves(self.logs, len(history) + 1)
            if history:
                say(f"Resuming after epoch {len(history)}.")
        return history

    def record(self, network: nn.Module, optimiser: Optimizer, history: list[Epoch]) -> None:
        if self.curves is None:
            return
        tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in moments.items()}
        scaler = self.accelerator.scaler
        state = State(
            settings=self.settings, history=history, loss_scaler=scaler and scaler.state_dict()
        )
        write_tensors(self.path, tensors, KIND, state.model_dump_json())
        self.curves.add(len(history), history[-1])

    def diverged(self) -> str:
        """Let the last good state go on at another learning rate, and say how, if there is one."""
        if not (self.accelerator.is_main_process and self.path.exists()):
            return ""
        tensors, text = read_tensors(self.path, KIND)
        state = State.model_validate_json(text).model_copy(update={"diverged": True})
        write_tensors(self.path, tensors, KIND, state.model_dump_json())
        return (
            f" The state after epoch {len(state.history)} is kept in {self.path}: give the lower "
            "rate with --resume to go on from there, or delete that file to start again."
        )

    def _load(self, network: nn.Module, optimiser: Optimizer) -> list[Epoch]:
        tensors, text = read_tensors(self.path, KIND)
        try:
            state = State.model_validate_json(text)
        except ValidationError as error:
            raise InputError(
                f"{self.path} is from another release of the toolkit. Delete it to start again."
            ) from error
        fixed = [k for k in self.settings if not (state.diverged and k == "learning_rate")]
        if changed := [k for k in fixed if state.settings.get(k) != self.settings[k]]:
            raise InputError(
                f"{self.path} is from a run that differs in: {', '.join(changed)}. Repeat that "
                "run's command with --resume, or delete the file to start again."
            )
        parts: dict[str, dict[str, torch.Tensor]] = {}
        for key, value in tensors.items():
            owner, name = key.split("/")
            parts.setdefault(owner, {})[name] = value
        network.load_state_dict(parts.pop("network"))
        moments = {int(index): values for index, values in parts.items()}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        if self.accelerator.scaler and state.loss_scaler:
            self.accelerator.scaler.load_state_dict(state.loss_scaler)
        return state.history
