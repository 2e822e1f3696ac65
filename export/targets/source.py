"""What every converter starts from: a module, its contract, and what may be quantized."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from export.contract import Array, Contract
from export.errors import InputError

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
        self.module.eval()
        with torch.no_grad():
            batches = torch.tensor(inputs).split(_BATCH)
            results = [self.module(batch.float()) for batch in batches]
        outputs = {}
        for tensor in self.contract.outputs:
            if not isinstance(results[0], dict) or tensor.name not in results[0]:
                raise InputError(f"The module must return a dict that holds `{tensor.name}`.")
            values = torch.cat([result[tensor.name] for result in results]).float().numpy()
            if values.size != len(inputs) * tensor.size:
                raise InputError(
                    f"The module's `{tensor.name}` has shape {values.shape[1:]}, "
                    f"and the contract says {tensor.shape}."
                )
            if not np.isfinite(values).all():
                raise InputError(f"The module's own `{tensor.name}` holds NaN or infinity.")
            outputs[tensor.name] = values
        return self.contract.shaped(outputs)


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
