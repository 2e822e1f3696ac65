"""What every converter starts from: a module, its contract, and what may be quantized."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from toolkit_export.base.batches import Array, Named, as_input, joined, unstacked
from toolkit_export.base.errors import InputError
from toolkit_export.contract import Contract, Inputs
from toolkit_export.graph.capture import capture
from toolkit_export.graph.tuned import LARGEST_WEIGHT, Range, Tuned

Metadata = dict[str, str]

_BATCH = 64
_BATCH_BYTES = 32_000_000  # of outputs


@dataclass(frozen=True)
class Source:
    """`module` takes a batch of each input, in the contract's order, and gives a dict of outputs.

    Only the submodule at the dotted path `trunk` is quantized or put in half precision; the
    empty path is the whole module. `calibration` holds the inputs that set int8 ranges.
    """

    module: nn.Module
    contract: Contract
    trunk: str = ""
    calibration: Inputs | None = None
    metadata: Metadata = field(default_factory=dict)  # embedded in the file
    ios: int = 16  # the oldest iOS that a Core ML file must load on
    root: str = ""  # the path of the user's own module, if `module` only wraps it
    tuned: Tuned | None = None  # for int8, in place of the module's graph

    def __post_init__(self) -> None:
        if self.trunk not in dict(self.module.named_modules()):
            raise InputError(f"The module has no submodule `{self.trunk}` to quantize.")

    def examples(self) -> tuple[Tensor, ...]:
        inputs = self.contract.inputs
        return tuple(torch.zeros(1, *t.shape, dtype=getattr(torch, t.dtype)) for t in inputs)

    def named(self, inputs: Inputs) -> Named:
        """A batch by input name, in the contract's order, if it has the contract's shapes."""
        given = inputs if isinstance(inputs, Mapping) else {self.contract.input_names[0]: inputs}
        shapes = {name: tuple(np.shape(values)) for name, values in given.items()}
        count = max((shape[0] for shape in shapes.values() if shape), default=0)
        wanted = {tensor.name: tensor.shape for tensor in self.contract.inputs}
        if not count or shapes != {name: (count, *shape) for name, shape in wanted.items()}:
            raise InputError(
                f"The cases have shapes {shapes}, and the contract takes equally many, one or "
                f"more, of {wanted}."
            )
        return {name: np.asarray(given[name]) for name in wanted}

    def typed(self, batch: Named) -> Named:
        """In the types that the module and its files take."""
        return {
            t.name: as_input(t.name, batch[t.name], t.dtype == "int32")
            for t in self.contract.inputs
        }

    def calibration_feeds(self) -> list[Named]:
        """Each case as a batch of one."""
        if self.calibration is None or not len(self.calibration):
            raise InputError("int8 needs calibration inputs, and none were given.")
        batch = self.typed(self.named(self.calibration))
        return unstacked({name: v[:, None] for name, v in batch.items()})

    def range_of(self, least: float, most: float) -> Range:
        """What int8 is to cover of a tensor with those extremes in calibration. It holds zero."""
        seen = min(least, 0), max(most, 0)
        return self.tuned.range_of(seen) if self.tuned else seen

    @property
    def largest_weight(self) -> int:
        return self.tuned.largest_weight if self.tuned else LARGEST_WEIGHT

    @cached_property
    def program(self) -> torch.export.ExportedProgram:
        """The only trace of the module. Its `module()` is a copy of the graph, free to change."""
        if self.tuned:
            return self.tuned.program
        self._outputs(self.examples())
        return capture(self.module, self.contract, self.examples())

    @property
    def trunk_scope(self) -> list[str]:
        """The trunk's path inside `program`."""
        return ["model", *filter(None, self.trunk.split("."))]

    @property
    def root_path(self) -> str:
        """That of the user's own module inside `program`."""
        return ".".join(filter(None, ["model", self.root]))

    def reference(self, inputs: Inputs) -> dict[str, Array]:
        """Float32 PyTorch's outputs, which every file is judged against."""
        named, size = self.named(inputs), 4 * sum(tensor.size for tensor in self.contract.outputs)
        at_once = min(max(_BATCH_BYTES // size, 1), _BATCH)

        def answers(start: int) -> Named:
            batch = self.typed({name: v[start : start + at_once] for name, v in named.items()})
            tensors = self._outputs([*map(torch.tensor, batch.values())])
            outputs = {name: values.numpy() for name, values in tensors.items()}
            for name, values in outputs.items():
                if not np.isfinite(values).all():
                    raise InputError(f"The module's own `{name}` holds NaN or infinity.")
            return outputs

        count = len(named[self.contract.input_names[0]])
        return joined(map(answers, range(0, count, at_once)), count)

    def _outputs(self, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        """Each (cases, *shape). Only axes of length 1 are adapted: they imply no order."""
        self.module.eval()
        with torch.no_grad():
            result = self.module(*batch)
        outputs = {}
        for tensor in self.contract.outputs:
            if not isinstance(result, dict) or tensor.name not in result:
                raise InputError(f"The module must return a dict that holds `{tensor.name}`.")
            values, wanted = result[tensor.name], (len(batch[0]), *tensor.shape)
            if [n for n in values.shape if n != 1] != [n for n in wanted if n != 1]:
                batched = values.shape[:1] == wanted[:1]
                whole = f"{tuple(values.shape)} for a batch of {len(batch[0])}"
                found = tuple(values.shape[1:]) if batched else whole
                raise InputError(
                    f"The module's `{tensor.name}` has shape {found}, and the contract says "
                    f"{tensor.shape} for each case. Permute or reshape it in the module, or "
                    "correct the contract."
                )
            if tensor.dtype == "int32" and not torch.equal(values, values.int().to(values.dtype)):
                raise InputError(
                    f"The module's `{tensor.name}` holds values that int32 cannot, which is its "
                    "type in the contract. Round them in the module, or correct the contract."
                )
            outputs[tensor.name] = values.reshape(wanted).to(getattr(torch, tensor.dtype))
        return outputs
