"""What a saved file says about itself, and holding that to the contract."""

from dataclasses import dataclass, field

from toolkit_export.base.errors import GateError
from toolkit_export.base.places import Places
from toolkit_export.contract import Precision
from toolkit_export.formats.layers import Layers, MultiplyAdds
from toolkit_export.graph.source import Source


@dataclass(frozen=True)
class Port:
    dtype: str
    shape: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.dtype} {list(self.shape)}"


@dataclass(frozen=True)
class Saved:
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    metadata: dict[str, str]
    precision: Precision  # the coarsest among its weights
    layers: list[Layers]
    multiply_adds: MultiplyAdds
    requires: str  # the oldest operating system or runtime that it is held to
    problems: list[str]  # operations, versions or op sets beyond `requires`
    places: Places = field(default_factory=dict)  # which the file itself does not say


def hold_to_contract(saved: Saved, source: Source, precision: Precision) -> None:
    contract, problems = source.contract, list(saved.problems)
    if saved.requires.startswith("iOS") and saved.requires != f"iOS {source.ios}":
        problems.append(f"it needs {saved.requires}, not iOS {source.ios}")
    for kind, ports, tensors in (
        ("input", saved.inputs, contract.inputs),
        ("output", saved.outputs, contract.outputs),
    ):
        wanted = {tensor.name: Port(tensor.dtype, (1, *tensor.shape)) for tensor in tensors}
        problems += [
            f"{kind} `{name}` is {ports.get(name, 'missing')}, "
            f"and the contract has {wanted.get(name, 'none of that name')}"
            for name in wanted | ports
            if ports.get(name) != wanted.get(name)
        ]
    if saved.precision != precision:
        problems.append(f"its weights are {saved.precision}, not {precision}")
    elif precision == "int8" and all(layer.precision != "int8" for layer in saved.layers):
        problems.append("none of its layers has int8 weights")
    problems += [
        f"its metadata lacks `{key}`"
        for key, value in source.metadata.items()
        if saved.metadata.get(key) != value
    ]
    if problems:
        raise GateError(f"The saved file breaks the contract: {'; '.join(problems)}.")
