"""What every converter starts from: a module, its contract, and what may be quantized."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from export.base.errors import InputError
from export.contract import Array, Contract

_BATCH = 64


@dataclass(frozen=True)
class Source:
    """`module` maps a batch of the contract's input to a dict of tensors, by output name.

    Only the submodule at the dotted path `trunk` is quantized or put in half precision; the
    empty path is the whole module. `calibration` holds the inputs that set int8 ranges.
    """

    module: nn.Module
    contract: Contract
    trunk: str = ""
    calibration: Array | None = None
    metadata: dict[str, str] = field(default_factory=dict)  # embedded in the file
    ios: int = 16  # the oldest iOS that a Core ML file must load on

    def __post_init__(self) -> None:
        if self.trunk not in dict(self.module.named_modules()):
            raise InputError(f"The module has no submodule `{self.trunk}` to quantize.")

    def example(self) -> Tensor:
        return torch.zeros(1, *self.contract.input.shape)

    def calibration_feeds(self) -> list[dict[str, Array]]:
        if self.calibration is None or not len(self.calibration):
            raise InputError("int8 needs calibration inputs, and none were given.")
        name = self.contract.input.name
        return [{name: case[None].astype(np.float32)} for case in self.calibration]

    def in_contract_order(self) -> nn.Module:
        """The module with a tuple of outputs, each (1, *shape). It is the submodule `model`."""
        self._outputs(self.example())
        return _Ordered(self.module, self.contract).eval()

    @property
    def trunk_scope(self) -> list[str]:
        """The trunk's path inside `in_contract_order()`."""
        return ["model", *filter(None, self.trunk.split("."))]

    def reference(self, inputs: Array) -> dict[str, Array]:
        """Float32 PyTorch's outputs, which every file is judged against."""
        if inputs.shape[1:] != self.contract.input.shape or not len(inputs):
            raise InputError(
                f"The cases have shape {inputs.shape}, and the contract takes one or more of "
                f"{self.contract.input.shape}."
            )
        results = [self._outputs(batch.float()) for batch in torch.tensor(inputs).split(_BATCH)]
        outputs = {}
        for name in self.contract.output_names:
            outputs[name] = torch.cat([result[name] for result in results]).float().numpy()
            if not np.isfinite(outputs[name]).all():
                raise InputError(f"The module's own `{name}` holds NaN or infinity.")
        return outputs

    def _outputs(self, batch: Tensor) -> dict[str, Tensor]:
        """Each (cases, *shape). Only axes of length 1 are adapted: they imply no order."""
        self.module.eval()
        with torch.no_grad():
            result = self.module(batch)
        outputs = {}
        for tensor in self.contract.outputs:
            if not isinstance(result, dict) or tensor.name not in result:
                raise InputError(f"The module must return a dict that holds `{tensor.name}`.")
            values, wanted = result[tensor.name], (len(batch), *tensor.shape)
            if [n for n in values.shape if n != 1] != [n for n in wanted if n != 1]:
                batched = values.shape[:1] == wanted[:1]
                whole = f"{tuple(values.shape)} for a batch of {len(batch)}"
                found = tuple(values.shape[1:]) if batched else whole
                raise InputError(
                    f"The module's `{tensor.name}` has shape {found}, and the contract says "
                    f"{tensor.shape} for each case. Permute or reshape it in the module, or "
                    "correct the contract."
                )
            outputs[tensor.name] = values.reshape(wanted)
        return outputs


class _Ordered(nn.Module):
    def __init__(self, model: nn.Module, contract: Contract) -> None:
        super().__init__()
        self.model = model
        self.shapes = {tensor.name: (1, *tensor.shape) for tensor in contract.outputs}

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        outputs = self.model(x)
        return tuple(
            outputs[name] if outputs[name].shape == shape else outputs[name].reshape(shape)
            for name, shape in self.shapes.items()
        )
