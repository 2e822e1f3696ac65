"""Puts a network between a phone's inputs and named outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils import _pytree as pytree

from toolkit_export.base.batches import Array
from toolkit_export.base.errors import InputError
from toolkit_export.networks.network import Channels, Shape, users_code
from toolkit_export.tasks.outputs import Returned, Steps

TRUNK = "network"

_SAMPLE_VALUES = 16_000_000  # of one output; a task is shown as many cases as stay within this


class Pixels(nn.Module):
    """From RGB levels of 0-255, (cases, height, width, 3), to what the network takes."""

    scale: torch.Tensor
    shift: torch.Tensor

    def __init__(self, mean: Channels, std: Channels, planar: bool) -> None:
        super().__init__()
        self.register_buffer("scale", torch.tensor([1 / (255 * s) for s in std]))
        self.register_buffer("shift", -torch.tensor(mean) / torch.tensor(std))
        self.factor = None if any(mean) or len(set(std)) > 1 else 1 / (255 * std[0])
        self.planar = planar

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        if self.factor is None:  # as one operation, which each format writes in its fastest way
            image = torch.addcmul(self.shift, image, self.scale)
        elif self.factor != 1:
            image = image * self.factor
        return image.permute(0, 3, 1, 2).contiguous() if self.planar else image


class Cast(nn.Module):
    """From a file's int32 to the type that the network takes."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self.dtype = dtype

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return values != 0 if self.dtype == torch.bool else values.to(self.dtype)


class Fused(nn.Module):
    """`adapters` has one module for each input, and `keywords` names the last of them.

    It runs only once it has been given a task's `steps`.
    """

    def __init__(
        self, network: nn.Module, adapters: Sequence[nn.Module], keywords: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.network, self.adapters, self.keywords = network, nn.ModuleList(adapters), keywords
        self.steps: Steps

    def forward(self, *inputs: torch.Tensor) -> dict[str, torch.Tensor]:
        if inputs[0].shape[0] == 1:
            return self._one(*inputs)
        # As on a phone, the network sees one case at a time. It may have been exported so.
        with users_code("Running the network", "Its outputs must have one shape for every case."):
            cases = [self._one(*case) for case in zip(*(x.split(1) for x in inputs), strict=True)]
        return {name: torch.cat([case[name] for case in cases]) for name in cases[0]}

    def raw(self, *inputs: torch.Tensor) -> list[tuple[str, torch.Tensor]]:
        """Every tensor that the network returns, with its key or field name if it has one."""
        return [leaf for leaf in self._returned(*inputs) if isinstance(leaf[1], torch.Tensor)]

    def _returned(self, *inputs: torch.Tensor) -> list[tuple[str, Any]]:
        adapted = [adapt(x) for adapt, x in zip(self.adapters, inputs, strict=True)]
        named = {name: adapted.pop() for name in reversed(self.keywords)}
        return _leaves(self.network(*adapted, **named), "")

    def normalising(self, mean: Channels, std: Channels) -> nn.Module:
        """The same, with another normalisation of its pictures."""
        adapters = [
            Pixels(mean, std, each.planar) if isinstance(each, Pixels) else each
            for each in self.adapters
        ]
        other = Fused(self.network, adapters, self.keywords)
        other.steps = self.steps
        return other

    def returned(self, cases: Sequence[torch.Tensor]) -> list[Returned]:
        """What the network returns for some cases, if a model file could give the same."""
        before = {name: values.clone() for name, values in self.network.named_buffers()}
        others, sizes = [], set()
        runs: list[list[tuple[Array, float, float]]] = []
        with torch.no_grad():
            first = self.raw(*(x[:1] for x in cases))
            for case in zip(*(x.split(1) for x in cases), strict=True):  # outputs may be large
                run = self._returned(*case)
                others.append([leaf for leaf in run if not isinstance(leaf[1], torch.Tensor)])
                outputs = [values for _, values in run if isinstance(values, torch.Tensor)]
                sizes.add(tuple(tuple(values.shape) for values in outputs))
                runs.append([_summary(values, len(runs)) for values in outputs])
            again = self.raw(*(x[:1] for x in cases))
        _require_nothing_dropped(others)
        after = self.network.named_buffers()
        changed = [k for k, v in after if k not in before or not torch.equal(v, before[k])]
        _require_steady(sizes, first, again, changed)
        returned = []
        for (key, _), *summaries in zip(again, *runs, strict=True):
            kept, least, most = zip(*summaries, strict=True)
            returned.append(Returned(key, np.concatenate(kept), np.min(least), np.max(most)))
        return returned

    def _one(self, *inputs: torch.Tensor) -> dict[str, torch.Tensor]:
        return self.steps([values for _, values in self.raw(*inputs)])


def _summary(values: torch.Tensor, earlier: int) -> tuple[Array, float, float]:
    """One case's values, or none of them if enough are kept, and their least and most."""
    case = values.float() if values.is_floating_point() else values
    array = case.detach().numpy().reshape(1, *_without_batch(values))
    kept = array[: int(earlier * array.size < _SAMPLE_VALUES)].copy()
    return (kept, float(array.min()), float(array.max())) if array.size else (kept, 0, 0)


def _leaves(result: Any, key: str) -> list[tuple[str, Any]]:
    if pytree.is_namedtuple_instance(result):
        result = result._asdict()
    elif isinstance(result, SimpleNamespace):
        result = vars(result)
    elif is_dataclass(result) and not isinstance(result, Mapping):
        result = {field.name: getattr(result, field.name) for field in fields(result)}
    if isinstance(result, Mapping):
        parts = [(f"{key}_{name}" if key else str(name), part) for name, part in result.items()]
    elif isinstance(result, list | tuple):
        parts = [(key and f"{key}_{index}", part) for index, part in enumerate(result)]
    else:
        return [(key, result)]
    return [found for name, part in parts for found in _leaves(part, name)]


def _require_nothing_dropped(others: Sequence[list[tuple[str, Any]]]) -> None:
    """A file gives only tensors. Beside them there may be constants, such as None or a size."""
    for key, value in (leaf for run in others for leaf in run):
        plain = isinstance(value, str | int | float | torch.dtype | torch.device | None)
        if not plain or (key, value) not in others[0]:
            raise InputError(
                f"The network returns {f'`{key}` as ' if key else ''}a {type(value).__name__}, "
                "which a model file would leave out. Return tensors, alone or in tuples, lists, "
                "dicts or dataclasses."
            )


def _without_batch(values: torch.Tensor) -> Shape:
    shape = tuple(values.shape)
    return (shape[1:] if shape[:1] == (1,) else shape) or (1,)


def _require_steady(
    shapes: set[tuple[Shape, ...]],
    before: list[tuple[str, torch.Tensor]],
    again: list[tuple[str, torch.Tensor]],
    changed_buffers: Sequence[str],
) -> None:
    if not again:
        raise InputError("The network returns no tensor. Return one, or a tuple or dict of them.")
    if len(shapes) > 1 or any(not values.numel() for _, values in again):
        raise InputError(
            f"The network's outputs have the shapes {' or '.join(map(str, sorted(shapes)))}, and a "
            "phone needs fixed ones that are not empty. Return them before any filtering."
        )
    for (_, first), (_, second) in zip(before, again, strict=True):
        if not torch.allclose(first.float(), second.float(), equal_nan=True):
            if changed_buffers:
                raise InputError(
                    f"The network's `forward` changes the buffer `{changed_buffers[0]}`, and a "
                    "model file remembers nothing between calls. Take it as an input and return "
                    "its new value, or keep it in the app."
                )
            raise InputError(
                "The network gives two answers for one input, as dropout does in training mode. "
                "Call `.eval()` before exporting it, and take any other randomness out."
            )
