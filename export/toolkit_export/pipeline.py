"""Export: convert, judge the saved file, repair it, and write a bundle of the files that passed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from toolkit_export.base.batches import as_input
from toolkit_export.base.console import say, step
from toolkit_export.base.errors import GateError, InputError, ToolkitError, UnavailableError
from toolkit_export.base.files import checksum, scratch_folder, size_of
from toolkit_export.base.places import numbers_by
from toolkit_export.bundle.destination import (
    Destination,
    Finish,
    claimed,
    require_same_name,
    write_bundle,
)
from toolkit_export.bundle.folder import Bundle, BundledModel
from toolkit_export.bundle.record import MODELS, VERIFY, BundleRecord, ModelFile, ModelRecord
from toolkit_export.bundle.verdict import REFERENCE_CASES, FileLabel, Verdict
from toolkit_export.check.gates import Cases, Gates, Judge
from toolkit_export.contract import PRECISIONS, Contract, Image, Inputs, Precision
from toolkit_export.formats import FORMATS, TARGETS, Target
from toolkit_export.graph.failures import ConverterError, explained, fit_to_store
from toolkit_export.graph.float32 import in_float32
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import Conversion, converter, tool_versions
from toolkit_export.quantize.int8 import Int8Search
from toolkit_export.quantize.repair import Diagnosis, Passed, Wanted
from toolkit_export.run.lanes.host import HostLane
from toolkit_export.settings import IOS_VERSIONS, FileSettings, ModelSettings, require_targets


@dataclass(frozen=True)
class PrivateCases:
    """Further inputs that every file must pass on. The bundle keeps only their aggregates."""

    name: str
    inputs: Inputs
    gates: Gates


@dataclass(frozen=True)
class Exportable:
    """A model to export, and what its files are held to."""

    module: nn.Module  # takes a batch of each input, in the contract's order; gives a dict
    contract: Contract
    cases: Inputs  # stored in the bundle, so they must be fit to share
    gates: Gates
    trunk: str = ""  # the dotted path of the submodule that may be reduced
    calibration: Inputs | None = None  # sets the trunk's int8 ranges
    private: PrivateCases | None = None
    source_sha256: str | None = None  # of the checkpoint
    falls_back: bool = False  # to a finer precision, if the one that was asked for fails
    root: str = ""  # if `module` wraps the user's own, its path: layers are named from there
    precision: Precision | None = None  # in place of the bundle's, for a model that gains nothing
    own: ModelSettings = field(default_factory=ModelSettings)


@dataclass(frozen=True, kw_only=True)
class Options(FileSettings):
    """What holds for every model of a bundle."""

    targets: Sequence[Target] = TARGETS
    finish: Finish | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_targets(self.targets)


def export_bundle(
    module: nn.Module,
    contract: Contract,
    out: Path | str | Destination,
    *,
    cases: Inputs,
    gates: Gates,
    **settings: Any,
) -> Bundle:
    """`export_models` for one. `settings` are further fields of `Exportable` or `Options`."""
    options = {key: settings.pop(key) for key in vars(Options()) if key in settings}
    model = Exportable(module, contract, cases, gates, **settings)
    return export_models([model], out, Options(**options))


def export_models(
    models: Sequence[Exportable], out: Path | str | Destination, options: Options | None = None
) -> Bundle:
    """Write a bundle with the first as its main model, or raise and leave `out` as it was."""
    destination = out if isinstance(out, Destination) else Destination(out)
    options, names = options or Options(), [model.contract.name for model in models]
    if not names or len({name.lower() for name in names}) < len(names):
        raise InputError(f"A bundle needs one or more models with different names, not {names}.")
    jobs = [_Job(model, options, titled=len(models) > 1) for model in models]
    model_ids = tuple(job.model_id for job in jobs)

    with claimed(destination, *model_ids) as previous, scratch_folder() as scratch:
        require_same_name(destination, previous, names[0])
        adding = not destination.overwrite or (previous and previous.record.model_ids == model_ids)
        kept = _models_to_add_to(previous, model_ids, options) if previous and adding else {}
        with step("Loading the converters"):
            for target in options.targets:
                converter(target, options.verbose)
        judges = [job.judges(kept.get(name)) for name, job in zip(names, jobs, strict=True)]
        for job in jobs:
            job.capture()
        parts, records = {VERIFY: scratch / VERIFY}, []
        failures: dict[Target, ToolkitError] = {}
        for name, job, its_judges in zip(names, jobs, judges, strict=True):
            files = dict(kept[name].record.files) if kept else {}
            parts |= {file.path: destination.folder / file.path for file in files.values()}
            for target in dict.fromkeys(each for each in options.targets if each not in failures):
                try:
                    files[target], path = job.first_to_pass(target, its_judges, scratch)
                    parts[files[target].path] = path
                except (GateError, UnavailableError) as error:
                    failures[target] = error
            if not failures:
                records.append(job.record(files))
        if failures:
            raise _together(failures, options.targets)
        record = BundleRecord(**dict(records[0]), other_models=records[1:])
        for model, its_judges in zip(record.models, judges, strict=True):
            _write_cases(scratch, model, its_judges[0].cases)
        return write_bundle(destination.folder, record, parts, previous, options.finish)


def _together(failures: dict[Target, ToolkitError], targets: Sequence[Target]) -> ToolkitError:
    """Every target's outcome. A failed gate decides the exit code."""
    lines = [*map(str, failures.values())]
    if passed := [target for target in dict.fromkeys(targets) if target not in failures]:
        options = " ".join(f"--target {target}" for target in passed)
        lines.append(
            f"{' and '.join(passed)} passed. For a bundle without the rest, give {options}."
        )
    worst = min(failures.values(), key=lambda error: not isinstance(error, GateError))
    worst.args = ("\n".join(lines),)
    return worst


def _models_to_add_to(
    previous: Bundle, model_ids: tuple[str, ...], options: Options
) -> dict[str, BundledModel]:
    """The earlier bundle's models, if they have files for targets that this export leaves out."""
    kept = {
        name: file for name, file in previous.record.files.items() if name not in options.targets
    }
    if kept and previous.record.model_ids != model_ids:
        raise InputError(
            f"The {' and '.join(kept)} in {previous.folder} came from other weights or other "
            "outputs, and a bundle's targets all hold the same models. Export those targets too, "
            "or give --out another folder."
        )
    ios, core_ml = f"iOS {options.ios}", kept.get("coreml")
    if core_ml and options.ios != IOS_VERSIONS[0] and core_ml.requires != ios:
        raise InputError(
            f"{ios} was asked for, and the Core ML file that stays in {previous.folder} is for "
            f"{core_ml.requires}. Export the coreml target too."
        )
    return previous.models if kept else {}


def _write_cases(folder: Path, model: ModelRecord, cases: Cases) -> None:
    (folder / model.cases_folder).mkdir()
    for name, path in model.input_paths.items():
        np.save(folder / path, np.ascontiguousarray(cases.inputs[name]))
    np.savez_compressed(folder / model.expected_path, allow_pickle=False, **cases.expected)


class _Job:
    """One model on its way into a bundle."""

    def __init__(self, model: Exportable, options: Options, titled: bool) -> None:
        model = replace(model, module=in_float32(model.module))
        self._model, self._options = model, options
        self._title = model.contract.name if titled else ""
        contract = model.contract.model_dump_json()
        digest = hashlib.sha256(contract.encode())
        for name, values in model.module.state_dict().items():
            digest.update(name.encode() + values.cpu().numpy().tobytes())
        self.model_id = digest.hexdigest()[:16]
        metadata = {"model_id": self.model_id, "contract": contract}
        self._source = Source(
            model.module,
            model.contract,
            model.trunk,
            model.calibration,
            metadata,
            options.ios,
            model.root,
        )
        diagnosis = Diagnosis(self._source, model.gates, model.own, options.verbose)
        self._int8 = Int8Search(diagnosis, repairs=options.precision == "auto" or model.falls_back)

    def record(self, files: dict[Target, ModelFile]) -> ModelRecord:
        contract, sha256 = self._model.contract, self._model.source_sha256
        return ModelRecord(
            model_id=self.model_id,
            source_sha256=sha256,
            contract=contract,
            files=files,
            max_latency_ms=self._model.own.max_latency_ms,
            limits=self._model.own.tighter(),
        )

    def judges(self, kept: BundledModel | None) -> list[Judge]:
        """The first has the reference cases. Files that are kept were judged on theirs."""
        model, limits = self._model, self._model.own.tighter()
        if kept:
            cases = Cases(kept.inputs(), kept.expected(), REFERENCE_CASES)
        else:
            cases = self._cases(model.cases, REFERENCE_CASES)
        judges = [Judge(model.contract, cases, model.gates, limits)]
        if private := model.private:
            cases = self._cases(private.inputs, private.name)
            judges.append(Judge(model.contract, cases, private.gates, limits))
        if limits:
            _require_tighter(limits, judges, self._precisions()[0])
        return judges

    def capture(self) -> None:
        """Before any converter, so that a module which none can have is refused once."""
        doing = f"Capturing the graph of {self._model.contract.name}"
        with step(doing), explained(f"{doing} failed", self._source, self._options.verbose):
            _ = self._source.program

    def first_to_pass(
        self, target: Target, judges: Sequence[Judge], scratch: Path
    ) -> tuple[ModelFile, Path]:
        name = self._model.contract.name + FORMATS[target].suffix
        subject = f"{self._title} {target}".lstrip()
        conversion = Conversion(self._source, target, self._options.verbose)
        rejected: dict[Precision, ToolkitError] = {}
        for precision in self._precisions():
            if rejected:
                last, why = [*rejected.items()][-1]
                say(f"{subject}: {last} failed, so trying {precision}. {why}")
            path = scratch / precision / name
            path.parent.mkdir(exist_ok=True)
            label = FileLabel(model=self._title, target=target, precision=precision)
            try:
                passed = self._passing_file(conversion, path, label, judges)
            except (GateError, ConverterError) as error:
                if not conversion.has_begun:  # no other precision would get further
                    raise
                rejected[precision] = error
                continue
            if (size := size_of(path) / 1000) > (most := self._model.own.max_size_kb or size):
                raise GateError(
                    f"The {label.file} file has {size:,.1f} KB, and --max-size-kb is {most:g}, so "
                    "nothing was written."
                    + "".join(f"\n{tried}: {why}" for tried, why in rejected.items())
                )
            file = ModelFile(
                path=f"{MODELS}/{name}",
                precision=precision,
                sha256=checksum(path),
                size=size_of(path),
                requires=passed.saved.requires,
                layers=passed.saved.layers,
                tools=tool_versions(target),
                parity=passed.verdicts,
                rejected={tried: fit_to_store(error) for tried, error in rejected.items()},
                multiply_adds=passed.saved.multiply_adds,
                tuned=passed.tuned,
                repair=passed.repair,
                modules=numbers_by("module", passed.saved.places),
                lines=numbers_by("line", passed.saved.places),
            )
            return file, path
        if isinstance(rejected[precision], ConverterError):
            raise rejected[precision]
        reasons = "\n".join(f"{precision}: {why}" for precision, why in rejected.items())
        raise GateError(f"The {subject} file failed its gate, so nothing was written.\n{reasons}")

    def _passing_file(
        self, conversion: Conversion, path: Path, label: FileLabel, judges: Sequence[Judge]
    ) -> Passed:
        verdicts = partial(_passing_verdicts, file=label, judges=judges)
        if label.precision == "int8":
            return self._int8.passing(Wanted(conversion, path, label, verdicts))
        with step(f"Converting and checking {label.file}"):
            return Passed(conversion.write(label.precision, path), verdicts(path))

    def _precisions(self) -> list[Precision]:
        if (asked := self._model.precision or self._options.precision) != "auto":
            return (
                [*PRECISIONS[PRECISIONS.index(asked) :: -1]] if self._model.falls_back else [asked]
            )
        calibrated = self._model.calibration is not None
        return [precision for precision in PRECISIONS[::-1] if precision != "int8" or calibrated]

    def _cases(self, given: Inputs, description: str) -> Cases:
        inputs = self._source.named(given)
        for tensor in self._model.contract.inputs:
            values, name = inputs[tensor.name], tensor.name
            if not isinstance(tensor, Image):
                inputs[name] = as_input(name, values, tensor.dtype == "int32")
                continue
            inputs[name] = values.astype(np.uint8)
            if not np.array_equal(inputs[name], values):
                raise InputError("Pictures must be whole numbers 0-255; normalise in the module.")
        return Cases(inputs, self._source.reference(inputs), description)


def _require_tighter(limits: dict[str, float], judges: Sequence[Judge], level: Precision) -> None:
    usual = {name: most for judge in judges for name, most in judge.usual_limits(level).items()}
    for name, limit in limits.items():
        if name not in usual:
            known = "".join(f"\n  {each} = {most:g}" for each, most in usual.items())
            raise InputError(f"--limits names `{name}`, and the limits for {level} are:{known}")
        if limit > usual[name]:
            raise InputError(
                f"--limits gives `{name}` {limit:g}, and its limit for {level} is {usual[name]:g}. "
                "A limit can only be tightened."
            )


def _passing_verdicts(path: Path, file: FileLabel, judges: Sequence[Judge]) -> list[Verdict]:
    lane, verdicts = HostLane(), []
    for judge in judges:
        for driver in lane.drivers_to_judge(file.target, file.precision):
            verdict = judge.verdict(lane.run(path, driver, judge.cases.inputs), file)
            if verdict.status != "passed":
                causes = verdict.failures or [f"Not run: {verdict.why_not_run}"]
                raise GateError("\n  ".join([f"On the {verdict.judged_on}:", *causes]))
            verdicts.append(verdict)
    return verdicts
