"""Opens a bundle, with its checksums verified."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from toolkit_export.base.batches import Array
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksum, restore_folder
from toolkit_export.base.records import read_record
from toolkit_export.bundle.record import (
    FORMAT,
    RECORD,
    VERIFY,
    BundleRecord,
    ModelFile,
    ModelRecord,
)
from toolkit_export.contract import Contract
from toolkit_export.formats import FORMATS, Target
from toolkit_export.formats.embedded import embedded_metadata


@dataclass(frozen=True)
class BundledModel:
    folder: Path  # the bundle's
    record: ModelRecord

    @property
    def contract(self) -> Contract:
        return self.record.contract

    @property
    def lightest_first(self) -> list[Target]:
        """Its targets, those whose runtime is light first."""
        present = [target for target in FORMATS if target in self.record.files]
        return sorted(present, key=lambda target: not FORMATS[target].portable)

    def model_path(self, target: Target) -> Path:
        return self.folder / self.record.files[target].path

    def inputs(self) -> dict[str, Array]:
        """The reference cases by input name, (cases, *shape), with pictures as uint8."""
        return {name: np.load(self._cases(path)) for name, path in self.record.input_paths.items()}

    def first_case(self) -> dict[str, Array]:
        """The one that files are timed on."""
        return {name: values[0] for name, values in self.inputs().items()}

    def inputs_sha256(self) -> str:
        """How a results file names those cases."""
        return ",".join(checksum(self._cases(path)) for path in self.record.input_paths.values())

    def expected(self) -> dict[str, Array]:
        """Float32 PyTorch's outputs for the reference cases."""
        with np.load(self._cases(self.record.expected_path)) as arrays:
            return dict(arrays)

    def _cases(self, path: str) -> Path:
        if not (self.folder / VERIFY).exists():
            raise InputError(
                f"{self.folder} has no {VERIFY} folder, which holds the reference cases. "
                "Use the whole bundle, as it was exported."
            )
        return self.folder / path


@dataclass(frozen=True)
class Bundle(BundledModel):
    """Its own contract, files and cases are those of its main model."""

    record: BundleRecord

    @property
    def models(self) -> dict[str, BundledModel]:
        """By name, the main one first."""
        return {each.contract.name: BundledModel(self.folder, each) for each in self.record.models}


def open_bundle(folder: Bundle | Path | str) -> Bundle:
    """Read a bundle, and refuse it if a model file or a reference case has changed."""
    if isinstance(folder, Bundle):
        return folder
    restore_folder(folder := Path(folder))
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} is not a bundle: it has no {RECORD}. Export one first.")
    record = read_record(folder / RECORD, BundleRecord, FORMAT)
    for name, recorded in _sealed(folder, record).items():
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            problem = "is a link that leads out of it"
        elif not path.exists():
            problem = "is missing"
        elif checksum(path) != recorded:
            problem = "does not match its checksum"
        else:
            continue
        raise _damaged(folder, f"{name} {problem}")
    for model in record.models:
        for target, file in model.files.items():
            if field := _disagreement(model, file, embedded_metadata(folder / file.path, target)):
                raise _damaged(folder, f"`{field}` in {RECORD} is not what {file.path} embeds")
    return Bundle(folder, record)


def _sealed(folder: Path, record: BundleRecord) -> dict[str, str]:
    """The checksums of the model files, of their copies in packages, and of the reference cases.

    A copy of a bundle may leave out `verify`, or a package such as `app/ios`, as a whole.
    """
    sealed = {file.path: file.sha256 for model in record.models for file in model.files.values()}
    model_files = {PurePosixPath(path).name for path in sealed}
    for name, recorded in record.checksums.items():
        parts = name.split("/")
        if model_files.intersection(parts) and folder.joinpath(*parts[:2]).exists():
            sealed.setdefault(name, recorded)
    for model in record.models if (folder / VERIFY).exists() else ():
        paths = *model.input_paths.values(), model.expected_path
        sealed |= {path: record.checksums.get(path, "") for path in paths}
    return sealed


def _disagreement(record: ModelRecord, file: ModelFile, embedded: dict[str, str]) -> str | None:
    """No checksum covers the record, yet it names the outputs and chooses the gates."""
    for field, value in ("model_id", record.model_id), ("precision", file.precision):
        if embedded.get(field) != value:
            return field
    try:
        theirs = Contract.model_validate_json(embedded["contract"])
    except (KeyError, ValueError):
        return "contract"
    ours = record.contract
    for key in ours.metadata | theirs.metadata:
        if ours.metadata.get(key) != theirs.metadata.get(key):
            return f"contract.metadata.{key}"
    return next((f"contract.{key}" for key, value in ours if getattr(theirs, key) != value), None)


def _damaged(folder: Path, problem: str) -> InputError:
    return InputError(
        f"The bundle {folder} is damaged: {problem}. Restore it, or export again into a new folder."
    )
