"""Runs the graphs around the skin model from their exported files, so that none needs PyTorch."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from toolkit.assets import GRAPHS
from toolkit_export.base.batches import Array, Named
from toolkit_export.contract import Contract
from toolkit_export.formats.runner import Runner
from toolkit_export.run.runners.host import open_runner

_TURN = Lock()  # a manifest's photos are aligned by several threads


@dataclass
class Graph:
    """A model file. Without a `runner`, it is opened on first use."""

    file: Path
    runner: Runner | None = field(default=None, repr=False, compare=False)

    def __call__(self, inputs: Named | Array) -> Named:
        with _TURN:
            self.runner = self.runner or open_runner(self.file)
            return self.runner(inputs)


def packaged(contract: Contract) -> Graph:
    """The toolkit's own export, for checkpoints and for bundles that lack this graph."""
    return Graph(GRAPHS / f"{contract.name}.onnx")
