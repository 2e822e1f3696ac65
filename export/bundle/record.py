"""`bundle.json`: what a bundle holds, and where."""

from pathlib import PurePosixPath, PureWindowsPath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from export.base.records import Record
from export.bundle.layers import Layers, finer_than_labelled
from export.bundle.verdict import Verdict
from export.contract import Contract, Precision, Target

FORMAT = 1
RECORD = "bundle.json"
MODELS = "app/models"
INPUTS = "verify/inputs.npy"
EXPECTED = "verify/expected.npz"


def _inside(path: str) -> str:
    for flavour in (PurePosixPath(path), PureWindowsPath(path)):
        if flavour.anchor or ".." in flavour.parts or not flavour.parts:
            raise ValueError(f"the path {path!r} is not inside the bundle")
    return path


InnerPath = Annotated[str, AfterValidator(_inside)]


class ModelFile(Record):
    path: InnerPath
    precision: Precision
    sha256: str
    size: int  # bytes
    requires: str  # the oldest operating system or runtime that loads it
    layers: list[Layers] = Field(default_factory=list)
    tools: dict[str, str] = Field(default_factory=dict)  # package to version
    parity: list[Verdict] = Field(default_factory=list)  # as measured at export
    rejected: dict[Precision, str] = Field(default_factory=dict)  # why "auto" passed over these

    @property
    def finer_layers(self) -> str | None:
        """In words, the layers that are not in `precision`, if there are any."""
        return finer_than_labelled(self.layers, self.precision)


class BundleRecord(Record):
    format: Literal[1] = 1
    model_id: str
    source_sha256: str | None = None  # of the checkpoint
    contract: Contract
    files: dict[Target, ModelFile] = Field(min_length=1)
    checksums: dict[InnerPath, str] = Field(default_factory=dict)  # of all that export wrote
