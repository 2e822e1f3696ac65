"""Export: convert, run the saved file, judge it, and write a bundle of the files that passed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from torch import nn

from export.base.console import say, step
from export.base.disks import scratch_folder
from export.base.errors import GateError, InputError
from export.base.files import checksum
from export.bundle.destination import Destination, Finish, claimed, write_bundle
from export.bundle.folder import Bundle
from export.bundle.record import MODELS, BundleRecord, ModelFile
from export.bundle.verdict import REFERENCE_CASES, Verdict
from export.check.gates import Gates, judge
from export.contract import PRECISIONS, TARGETS, Array, Arrays, Contract, Image, Precision, Target
from export.convert.conversion import FORMATS, convert, converter, tool_versions
from export.convert.source import Source
from export.run.lanes.host import run_on_host

IOS_VERSIONS = (16, 17, 18)


@dataclass(frozen=True)
class PrivateCases:
    """Further inputs that every file must pass on. The bundle keeps only their aggregates."""

    name: str
    inputs: Array
    gates: Gates


@dataclass(frozen=True)
class _Trial:
    name: str
    inputs: Array
    expected: Arrays
    gates: Gates


def export_bundle(
    module: nn.Module,
    contract: Contract,
    out: Path | str | Destination,
    *,
    cases: Array,
    gates: Gates,
    targets: Sequence[Target] = TARGETS,
    precision: Precision | Literal["auto"] = "auto",
    trunk: str = "",
    calibration: Array | None = None,
    private: PrivateCases | None = None,
    ios: int = IOS_VERSIONS[0],
    source_sha256: str | None = None,
    finish: Finish | None = None,
    verbose: bool = False,
) -> Bundle:
    """Write a bundle, or raise `GateError` and leave `out` as it was.

    `module` maps a batch of the contract's input to a dict of its outputs. `cases` are stored in
    the bundle, so they must be fit to share. `calibration` sets int8 ranges for the submodule at
    the dotted path `trunk`. "auto" takes the first of int8, float16 and float32 that passes.
    """
    destination = out if isinstance(out, Destination) else Destination(out)
    out = destination.folder
    precisions = _precisions(precision, calibration)
    if not targets or not set(targets) <= set(TARGETS):
        raise InputError(f"Choose one or more targets from {', '.join(TARGETS)}.")
    if ios not in IOS_VERSIONS:
        raise InputError(f"The oldest iOS must be one of {IOS_VERSIONS}, not {ios}.")
    model_id = _model_id(module, contract)
    metadata = {"model_id": model_id, "contract": contract.model_dump_json()}
    source = Source(module, contract, trunk, calibration, metadata, ios)

    with claimed(destination, model_id) as previous, scratch_folder() as scratch:
        files = _files_to_keep(previous, targets, model_id)
        kept = files.get("coreml")
        if kept and ios != IOS_VERSIONS[0] and kept.requires != f"iOS {ios}":
            raise InputError(
                f"iOS {ios} was asked for, and the Core ML file that stays in {out} is for "
                f"{kept.requires}. Export the coreml target too."
            )
        models = {file.path: out / file.path for file in files.values()}
        with step("Loading the converters"):
            for target in targets:
                converter(target, verbose)
        if previous and files:  # they were judged on the bundle's cases, so those stay too
            inputs, expected = previous.inputs(), previous.expected()
        else:
            inputs = _as_inputs(cases, contract)
            expected = source.reference(inputs)
        trials = [_Trial(REFERENCE_CASES, inputs, expected, gates)]
        if private:
            reference = source.reference(_as_inputs(private.inputs, contract))
            trials.append(_Trial(private.name, private.inputs, reference, private.gates))

        for target in dict.fromkeys(targets):
            file, path = _first_to_pass(source, target, precisions, trials, scratch, verbose)
            files[target], models[file.path] = file, path
        record = BundleRecord(
            model_id=model_id, source_sha256=source_sha256, contract=contract, files=files
        )
        return write_bundle(out, record, models, inputs, expected, previous, finish)


def _precisions(asked: Precision | Literal["auto"], calibration: Array | None) -> list[Precision]:
    if asked == "auto":
        return [p for p in reversed(PRECISIONS) if p != "int8" or calibration is not None]
    if asked not in PRECISIONS:
        raise InputError(f"The precision must be auto or one of {PRECISIONS}, not {asked!r}.")
    return [asked]


def _model_id(module: nn.Module, contract: Contract) -> str:
    digest = hashlib.sha256(contract.model_dump_json().encode())
    for name, values in module.state_dict().items():
        digest.update(name.encode() + values.cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def _files_to_keep(
    previous: Bundle | None, targets: Sequence[Target], model_id: str
) -> dict[Target, ModelFile]:
    if previous is None:
        return {}
    kept = {name: file for name, file in previous.record.files.items() if name not in targets}
    if kept and previous.record.model_id != model_id:
        raise InputError(
            f"The {' and '.join(kept)} in {previous.folder} came from other weights or other "
            "outputs, and a bundle holds one model. Export those targets too, or give --out "
            "another folder."
        )
    return kept


def _as_inputs(cases: Array, contract: Contract) -> Array:
    cases = np.asarray(cases)
    if not isinstance(contract.input, Image):
        return cases.astype(np.float32)
    pixels = cases.astype(np.uint8)
    if not np.array_equal(pixels, cases):
        raise InputError("Pictures must be whole numbers 0-255; normalise inside the module.")
    return pixels


def _first_to_pass(
    source: Source,
    target: Target,
    precisions: Sequence[Precision],
    trials: Sequence[_Trial],
    scratch: Path,
    verbose: bool,
) -> tuple[ModelFile, Path]:
    name = source.contract.name + FORMATS[target].suffix
    rejected: dict[Precision, str] = {}
    for precision in precisions:
        if rejected:
            last, why = [*rejected.items()][-1]
            say(f"{target}: {last} failed, so trying {precision}. {why}")
        path = scratch / precision / name
        path.parent.mkdir(exist_ok=True)
        labelled = replace(source, metadata=source.metadata | {"precision": precision})
        try:
            with step(f"Converting and checking {target}, {precision}"):
                saved = convert(labelled, target, precision, path, verbose)
                verdicts = _passing_verdicts(path, source.contract, target, precision, trials)
        except GateError as error:
            rejected[precision] = str(error)
            continue
        file = ModelFile(
            path=f"{MODELS}/{name}",
            precision=precision,
            sha256=checksum(path),
            size=sum(f.stat().st_size for f in (path, *path.rglob("*")) if f.is_file()),
            requires=saved.requires,
            layers=saved.layers,
            tools=tool_versions(target),
            parity=verdicts,
            rejected=rejected,
        )
        return file, path
    reasons = "\n".join(f"{precision}: {why}" for precision, why in rejected.items())
    raise GateError(f"The {target} file failed its gate, so nothing was written.\n{reasons}")


def _passing_verdicts(
    path: Path, contract: Contract, target: Target, precision: Precision, trials: Sequence[_Trial]
) -> list[Verdict]:
    verdicts = []
    for trial in trials:
        for run in run_on_host(path, precision, trial.inputs):
            verdict = judge(run, trial.expected, contract, trial.gates, target, precision)
            if verdict.status != "passed":
                raise GateError("\n  ".join([f"On the {trial.name}:", *verdict.failures]))
            verdicts.append(verdict.model_copy(update={"judged_on": trial.name}))
    return verdicts
