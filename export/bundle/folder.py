"""Opens a bundle, with its checksums verified."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from export.base.errors import InputError
from export.base.files import checksum
from export.base.records import read_record
from export.bundle.embedded import embedded_metadata
from export.bundle.record import EXPECTED, FORMAT, INPUTS, RECORD, BundleRecord, ModelFile
from export.contract import Array, Contract, Target


@dataclass(frozen=True)
class Bundle:
    folder: Path
    record: BundleRecord

    @property
    def contract(self) -> Contract:
        return self.record.contract

    @property
    def lightest_first(self) -> list[Target]:
        """Its targets, Core ML last: it imports torch, and only macOS runs it natively."""
        order: tuple[Target, ...] = ("tflite", "onnx", "coreml")
        return [target for target in order if target in self.record.files]

    def model_path(self, target: Target) -> Path:
        return self.folder / self.record.files[target].path

    def inputs(self) -> Array:
        """The reference cases, (cases, *shape): uint8 for pictures, else float32."""
        inputs: Array = np.load(self.folder / INPUTS)
        return inputs

    def expected(self) -> dict[str, Array]:
        """Float32 PyTorch's outputs for the reference cases."""
        with np.load(self.folder / EXPECTED) as arrays:
            return dict(arrays)


def open_bundle(folder: Bundle | Path | str) -> Bundle:
    """Read a bundle, and refuse it unless all that export wrote is there unchanged."""
    if isinstance(folder, Bundle):
        return folder
    folder = Path(folder)
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} is not a bundle: it has no {RECORD}. Export one first.")
    record = read_record(folder / RECORD, BundleRecord, FORMAT)
    models = {file.path: file.sha256 for file in record.files.values()}
    references = dict.fromkeys((INPUTS, EXPECTED), "")  # so that leaving them out is a mismatch
    for name, recorded in (references | record.checksums | models).items():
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
    for target, file in record.files.items():
        if field := _disagreement(record, file, embedded_metadata(folder / file.path, target)):
            raise _damaged(folder, f"`{field}` in {RECORD} is not what {file.path} embeds")
    return Bundle(folder, record)


def _disagreement(record: BundleRecord, file: ModelFile, embedded: dict[str, str]) -> str | None:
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
