"""`bundle.json`: what a bundle holds, and where."""

from pathlib import PurePosixPath, PureWindowsPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from toolkit_export.base.places import Places, places_from
from toolkit_export.base.records import Record
from toolkit_export.bundle.repair import Repair
from toolkit_export.bundle.verdict import FileLabel, Verdict
from toolkit_export.contract import Contract, Identifier, Precision
from toolkit_export.formats import TARGETS, Target
from toolkit_export.formats.layers import Layers, MultiplyAdds, finer_than_labelled

FORMAT = 2
RECORD = "bundle.json"
MODELS = "app/models"
VERIFY = "verify"


def _inside(path: str) -> str:
    for flavour in (PurePosixPath(path), PureWindowsPath(path)):
        if flavour.anchor or ".." in flavour.parts or not flavour.parts:
            raise ValueError(f"the path {path!r} is not inside the bundle")
    return path


def _known(target: str) -> Target:
    if target not in TARGETS:
        raise ValueError(f"{target!r} is none of the formats {', '.join(TARGETS)}")
    return target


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
    multiply_adds: MultiplyAdds | None = None
    tuned: bool = False  # its graph was tuned for int8
    repair: Repair | None = None
    modules: dict[str, str] = Field(default_factory=dict)  # operators' numbers, by module
    lines: dict[str, str] = Field(default_factory=dict)  # and by line of source code

    @property
    def places(self) -> Places:
        return places_from(self.modules, self.lines)

    @property
    def finer_layers(self) -> str | None:
        """In words, the layers that are not in `precision`, if there are any."""
        return finer_than_labelled(self.layers, self.precision)

    @property
    def int8_notes(self) -> list[str]:
        """How much of an int8 file computes in int8, and how it was repaired. No full stops."""
        counted = self.precision == "int8" and self.multiply_adds and self.multiply_adds.total
        share = [str(self.multiply_adds)] if counted else []
        share += ["Its weights and ranges were tuned on the calibration inputs"] * self.tuned
        return share + (self.repair.sentences(self.size) if self.repair else [])

    @property
    def notes(self) -> list[str]:
        """All that the file's precision leaves unsaid."""
        shares = "; ".join(filter(None, [self.finer_layers, *self.int8_notes[:1]]))
        return [*filter(None, [shares]), *self.int8_notes[1:]]


class ModelRecord(Record):
    model_id: str
    source_sha256: str | None = None  # of the checkpoint
    contract: Contract
    files: dict[Annotated[Target, AfterValidator(_known)], ModelFile] = Field(min_length=1)
    max_latency_ms: PositiveFloat | None = None
    limits: dict[str, float] = Field(default_factory=dict)  # by measure; they can only tighten

    @property
    def title(self) -> str:
        """What reports call the model. One that is alone in its bundle needs no name."""
        return self.contract.name

    @property
    def cases_folder(self) -> str:
        return f"{VERIFY}/{self.contract.name}"

    @property
    def input_paths(self) -> dict[str, str]:
        """By input name. Each has a plain `.npy` file, which a phone reads without a library."""
        names = self.contract.input_names
        if len(names) == 1:
            return {names[0]: f"{self.cases_folder}/inputs.npy"}
        return {name: f"{self.cases_folder}/inputs.{name}.npy" for name in names}

    @property
    def expected_path(self) -> str:
        return f"{self.cases_folder}/expected.npz"

    def label(self, target: Target) -> FileLabel:
        return FileLabel(model=self.title, target=target, precision=self.files[target].precision)


class BundleRecord(ModelRecord):
    """The main model's record, with any others inside it. Format 1 has no others."""

    format: Literal[1, 2] = 2
    name: Identifier | None = None  # of the project, and so of the packages
    other_models: list[ModelRecord] = Field(default_factory=list)
    checksums: dict[InnerPath, str] = Field(default_factory=dict)  # of all that export wrote

    @property
    def title(self) -> str:
        return self.contract.name if self.other_models else ""

    @property
    def cases_folder(self) -> str:
        return VERIFY

    @property
    def package_name(self) -> str:
        return self.name or self.contract.name

    @property
    def models(self) -> list[ModelRecord]:
        return [self, *self.other_models]

    @property
    def model_ids(self) -> tuple[str, ...]:
        return tuple(model.model_id for model in self.models)

    @model_validator(mode="after")
    def _has_every_model_once_for_every_target(self) -> Self:
        if len({model.contract.name for model in self.models}) < len(self.models):
            raise ValueError("two models have one name")
        if any(model.files.keys() != self.files.keys() for model in self.other_models):
            raise ValueError("its models do not have files for the same targets")
        return self
