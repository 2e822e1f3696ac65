"""Which layers of a file are in which precision. Its label names only the coarsest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from toolkit_export.base.records import Record
from toolkit_export.contract import PRECISIONS, Precision

Constant = tuple[int, str]  # how many values, and the type that they are stored in
Operation = tuple[str, Iterable[Constant]]  # its kind, and the constants that it reads

Product = tuple[int, bool, bool]  # its multiply-adds; are its weights 8-bit, and its input too?

_STORED: dict[str, Precision] = {"uint8": "int8", **{name: name for name in PRECISIONS}}


class Layers(Record):
    """The operations of one kind whose weights are stored in one precision."""

    kind: str  # in the format's own words
    precision: Precision
    count: int
    weights: int


class MultiplyAdds(Record):
    """Those of a file's convolutions and matrix products, for one case."""

    total: int
    int8: int  # of two 8-bit numbers
    int8_weights_only: int  # in float, from weights that are stored in 8 bits

    @classmethod
    def among(cls, products: Iterable[Product]) -> Self:
        counts = [(n, n * (weights and x), n * (weights and not x)) for n, weights, x in products]
        total, int8, weights_only = (sum(each[i] for each in counts) for i in range(3))
        return cls(total=total, int8=int8, int8_weights_only=weights_only)

    def __str__(self) -> str:
        words = f"{self.int8 / self.total:.1%} of its {self.total:,} multiply-adds are in int8"
        if self.int8_weights_only:
            words += f"; {self.int8_weights_only / self.total:.1%} are in float, from 8-bit weights"
        return words


def layers_among(operations: Iterable[Operation]) -> list[Layers]:
    """Largest first. An operation's weights are its largest constant, unless that is a scalar."""
    sizes: dict[tuple[str, Precision], list[int]] = defaultdict(list)
    for kind, constants in operations:
        size, dtype = max((c for c in constants if c[1] in _STORED), default=(0, ""))
        if size > 1:
            sizes[kind, _STORED[dtype]].append(size)
    layers = [
        Layers(kind=kind, precision=precision, count=len(each), weights=sum(each))
        for (kind, precision), each in sizes.items()
    ]
    return sorted(layers, key=lambda layer: -layer.weights)


def finer_than_labelled(layers: Sequence[Layers], label: Precision) -> str | None:
    """For instance "900 of its 1,000 weights are int8; float32 layers: 2 conv, 1 linear"."""
    others = []
    for precision in PRECISIONS:
        kinds = [f"{one.count} {one.kind}" for one in layers if one.precision == precision]
        if kinds and precision != label:
            others.append(f"{precision} layers: {', '.join(kinds)}")
    if not others:
        return None
    reduced = sum(layer.weights for layer in layers if layer.precision == label)
    total = sum(layer.weights for layer in layers)
    return "; ".join([f"{reduced:,} of its {total:,} weights are {label}", *others])
