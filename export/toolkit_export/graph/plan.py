"""Which of a graph's layers a converter is to take out of int8, and what its int8 rounds."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from toolkit_export.graph.layer_graph import Layer
from toolkit_export.graph.modules import Chain
from toolkit_export.graph.tuned import LARGEST_WEIGHT

# "result" is a tensor between two int8 operations, and "operand" what enters one in Core ML. Both
# have calibrated ranges. "dynamic" is what enters an operation that finds its range as it runs.
Rounded = Literal["weights", "result", "operand", "dynamic"]


@dataclass(frozen=True)
class Rounding:
    what: Rounded
    layer: Layer  # the one that it is blamed on
    touching: frozenset[Layer]  # it happens while any of these is in int8
    harm: float  # the mean square of the outputs' relative error


class Level(IntEnum):
    INT8 = 0
    WEIGHTS = 1  # 8-bit weights, between float tensors
    FLOAT = 2


@dataclass(frozen=True)
class Plan:
    levels: Mapping[Layer, Level] = field(default_factory=dict)  # the rest are in int8
    owners: Mapping[Chain, Collection[Layer]] = field(default_factory=dict)

    def level(self, chains: Iterable[Chain]) -> Level:
        """For an operation that a converter made of those modules' operations.

        A module that serves several layers, such as a shared ReLU, decides only if no other does.
        """
        known = [self.owners[chain] for chain in chains if chain in self.owners]
        layers = next((each for each in known if len(each) == 1), known[0] if known else ())
        return max((self.levels.get(layer, Level.INT8) for layer in layers), default=Level.INT8)

    def names(self, level: Level) -> list[str]:
        return [layer.name for layer, its in self.levels.items() if its == level]


PLAIN = Plan()


@dataclass(frozen=True)
class Scheme:
    """What a format's int8 rounds, and what `Level.WEIGHTS` means in it."""

    activations: Rounded | None
    dynamic: bool = False  # dense layers can find their input's range as they run
    weights_alone: bool = False  # any layer can compute in float from 8-bit weights
    largest_weight: int = LARGEST_WEIGHT  # of a tuned graph; if it is less, only those are fast

    def without_calibration(self, layer: Layer) -> Level:
        able = layer.has_weights and (self.weights_alone or (self.dynamic and layer.dense))
        return Level.WEIGHTS if able else Level.FLOAT

    def happens(self, rounding: Rounding, levels: Mapping[Layer, Level]) -> bool:
        lowest = min(levels.get(layer, Level.INT8) for layer in rounding.touching)
        if rounding.what == "weights":
            return lowest < Level.FLOAT
        if rounding.what == "dynamic":
            return self.dynamic and lowest == Level.WEIGHTS
        return rounding.what == self.activations and lowest == Level.INT8

    def remedy(self, rounding: Rounding) -> dict[Layer, Level]:
        if rounding.what in ("weights", "dynamic"):
            return {rounding.layer: Level.FLOAT}
        return {layer: self.without_calibration(layer) for layer in rounding.touching}
