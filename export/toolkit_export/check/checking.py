"""Checks a bundle: runs its files on lanes, reads results made elsewhere, and judges them alike."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from toolkit_export.base.batches import unstacked
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.bundle.folder import Bundle, BundledModel, open_bundle
from toolkit_export.bundle.verdict import FileLabel, Verdict
from toolkit_export.check.gates import Cases, Gates, Judge
from toolkit_export.check.latency import (
    against_baseline,
    against_budget,
    require_comparable,
)
from toolkit_export.check.reports.report import LatencyVerdict, Report
from toolkit_export.formats import Target
from toolkit_export.run.lanes.choices import lanes_named
from toolkit_export.run.lanes.lane import Lane
from toolkit_export.run.lanes.phone import PhoneLane, listening_place
from toolkit_export.run.results import ModelResults, Results, Timings, read_results
from toolkit_export.run.runners.host import RuntimeRefusal
from toolkit_export.run.web.visit import ANSWER
from toolkit_export.settings import CheckSettings

Outcome = tuple[Verdict, Timings | None]


def reference_cases(model: BundledModel, count: int | None = None) -> Cases:
    """The model's own cases: all, or the first `count`."""
    batches = model.inputs(), model.expected()
    total = len(batches[0][model.contract.input_names[0]])
    inputs, expected = ({name: values[:count] for name, values in b.items()} for b in batches)
    share = "all" if count is None or count >= total else f"only the first {count} of"
    return Cases(inputs, expected, f"{share} {total} reference cases")


def check_bundle(
    bundle: Bundle, gates: Gates | Mapping[str, Gates], lanes: Sequence[str] = (), **keywords: Any
) -> Report:
    """Judge the files by `gates`, one set for all or by model name. See `CheckSettings`."""
    if isinstance(baseline := keywords.get("baseline"), Bundle):
        keywords["baseline"] = baseline.folder
    return judge_bundle(bundle, gates, CheckSettings.of(**{"on": lanes} | keywords))


def judge_bundle(
    bundle: Bundle,
    gates: Gates | Mapping[str, Gates],
    settings: CheckSettings,
    main_cases: Cases | None = None,
    companions: Collection[str] = (),
) -> Report:
    """`main_cases` replace the main model's own. A baseline may lack the `companions`."""
    if settings.listen:
        listening_place(settings.listen)  # a mistake in it is refused before any work
    chosen = chosen_targets(bundle, settings.targets)
    jobs = lane_jobs(settings.on or ([] if settings.results else ["host"]), chosen)
    baseline = open_bundle(settings.baseline) if settings.baseline else None
    if baseline:
        require_comparable(bundle, baseline, chosen)
    models, judges = bundle.models, _judges(bundle, gates, settings.cases, main_cases)

    files = {path: read_results(path) for path in settings.results}
    outcomes = [o for file in files.items() for o in _from_file(bundle, judges, *file, chosen)]
    for lane, _ in jobs:
        if isinstance(lane, PhoneLane):  # one visit runs every model
            outcomes += _from_phone(bundle, judges, lane, settings)
    jobs = [job for job in jobs if not isinstance(job[0], PhoneLane)]
    for name, model in models.items():
        outcomes += [o for job in jobs for o in _from_lane(model, judges[name], *job)]
    if settings.targets:
        outcomes += _left_out(
            bundle, chosen, outcomes, "No lane or results file that was given runs"
        )

    latency: dict[str, list[LatencyVerdict]] = {}
    if budgets := [*_budgets(bundle, outcomes, settings.max_latency_ms)]:
        latency["budget"] = budgets
    if baseline:
        renamed = {} if bundle.record.name else {bundle.contract.name: baseline}
        earlier = renamed | baseline.models
        latency["baseline"] = [
            verdict
            for name, model in models.items()
            if name in earlier or name not in companions
            for target in chosen
            for verdict in against_baseline(model, earlier.get(name), target, settings.max_slowdown)
        ]
    stored = {
        f"{model.title} {target}".lstrip(): model.files[target]
        for model in bundle.record.models
        for target in chosen
    }
    return Report(
        model_id=bundle.record.model_id,
        scope=", and ".join(
            judge.cases.description + (f" for {name}" if len(judges) > 1 else "")
            for name, judge in judges.items()
        ),
        verdicts=[verdict for verdict, _ in outcomes],
        latency_gates=latency,
        finer_layers={name: words for name, f in stored.items() if (words := f.finer_layers)},
        int8_notes={name: notes for name, f in stored.items() if (notes := f.int8_notes)},
        not_loaded=[
            f"Absent from {file.runs[0].device}: {accelerator}. {why}"
            for file in files.values()
            for accelerator, why in file.absent.items()
        ],
    )


def _budgets(
    bundle: Bundle, outcomes: Sequence[Outcome], asked: float | None
) -> Iterator[LatencyVerdict]:
    """Of the one that was asked for and a model's own, the tighter holds."""
    for model in bundle.models.values():
        if limits := [ms for ms in (asked, model.record.max_latency_ms) if ms is not None]:
            own = (outcome for outcome in outcomes if outcome[0].model == model.record.title)
            yield from (against_budget(model, *outcome, min(limits)) for outcome in own)


def chosen_targets(bundle: Bundle, names: Sequence[str]) -> list[Target]:
    """The bundle's targets that are among `names`; all of them when none is named."""
    held = list(bundle.record.files)
    for name in names:
        if name not in (*held, "all"):
            raise InputError(f"{bundle.folder} has no {name} file. It holds {', '.join(held)}.")
    return [target for target in held if not names or target in names or "all" in names]


def lane_jobs(names: Sequence[str], targets: Sequence[Target]) -> list[tuple[Lane, Target]]:
    """Each named lane with each of the targets that it has a runtime for."""
    jobs = []
    for lane in lanes_named(names):
        its_own = [(lane, target) for target in targets if lane.drivers(target)]
        if not its_own and lane.name in names:
            raise UnavailableError(
                f"The {lane.name} lane runs no {' or '.join(targets)} file. "
                "Export for tflite, or choose another lane."
            )
        jobs += its_own
    return jobs


def _judges(
    bundle: Bundle, gates: Gates | Mapping[str, Gates], count: int | None, main: Cases | None
) -> dict[str, Judge]:
    by_name = dict.fromkeys(bundle.models, gates) if callable(gates) else gates
    if ungated := bundle.models.keys() - by_name.keys():
        raise InputError(
            f"No gates were given for the model {min(ungated)} in {bundle.folder}. "
            "Give `export.check_bundle` gates for every model."
        )
    cases = {bundle.contract.name: main}
    return {
        name: Judge(
            model.contract,
            cases.get(name) or reference_cases(model, count),
            by_name[name],
            model.record.limits,
        )
        for name, model in bundle.models.items()
    }


def _from_lane(model: BundledModel, judge: Judge, lane: Lane, target: Target) -> Iterator[Outcome]:
    file, path = model.record.label(target), model.model_path(target)
    places, cases = model.record.files[target].places, unstacked(judge.cases.inputs)
    for driver in lane.drivers_to_judge(target, file.precision):
        try:
            run = lane.run(path, driver, judge.cases.inputs)
        except UnavailableError as error:
            yield _not_run(file, lane.name, str(error))
            return
        except RuntimeRefusal as error:
            faults = [
                f"{driver}: {error}",
                *lane.locate(path, driver, places, cases[0], str(error)),
            ]
            yield Verdict(**dict(file), lane=lane.name, faults=faults), None
            continue
        verdict = judge.verdict(run, file)
        if failed := [finding for finding in verdict.findings if not finding.passed]:
            worst = cases[judge.cases.position(failed[0].worst_case)]
            faults = [*verdict.faults, *lane.locate(path, driver, places, worst)]
            verdict = verdict.model_copy(update={"faults": faults})
        yield verdict, run.timings


def _from_phone(
    bundle: Bundle, judges: Mapping[str, Judge], lane: PhoneLane, settings: CheckSettings
) -> list[Outcome]:
    """The phone's page is told its own verdict, whatever other lanes then find."""
    with ExitStack() as link:
        try:
            visit = link.enter_context(lane.invite([*bundle.models.values()], settings.listen))
            results = lane.await_answer(visit, settings.wait)
        except (UnavailableError, RuntimeRefusal) as error:
            labels = (model.label("tflite") for model in bundle.record.models)
            return [_not_run(label, lane.name, str(error)) for label in labels]
        outcomes = _from_file(bundle, judges, ANSWER, results, ["tflite"])
        budgets = _budgets(bundle, outcomes, settings.max_latency_ms)
        visit.tell([*(verdict for verdict, _ in outcomes), *budgets])
    return outcomes


def _not_run(file: FileLabel, lane: str, why: str) -> Outcome:
    return Verdict(**dict(file), lane=lane, why_not_run=why), None


def _left_out(
    bundle: Bundle, targets: Sequence[Target], outcomes: Sequence[Outcome], opening: str
) -> list[Outcome]:
    """Every model's files for those targets are not run, unless they have an outcome."""
    judged = {verdict.file for verdict, _ in outcomes}
    files = (model.label(target) for model in bundle.record.models for target in targets)
    return [_not_run(f, "none", f"{opening} {f.file}.") for f in files if f.file not in judged]


def _from_file(
    bundle: Bundle,
    judges: Mapping[str, Judge],
    path: Path,
    results: Results,
    targets: Sequence[Target],
) -> list[Outcome]:
    by_id = {model.record.model_id: model for model in bundle.models.values()}
    outcomes: list[Outcome] = []
    for part in results, *results.other_models:
        if not (model := by_id.get(part.model_id)):
            ids = " or ".join(by_id)
            raise _foreign(path, f"comes from another model: {part.model_id}, not {ids}", bundle)
        outcomes += _from_part(model, judges[model.contract.name], path, part, targets)
    if not outcomes:
        raise InputError(f"{path} holds no run of a {' or '.join(targets)} file.")
    ran = [*dict.fromkeys(verdict.target for verdict, _ in outcomes)]
    return outcomes + _left_out(bundle, ran, outcomes, f"{path} holds no run of")


def _from_part(
    model: BundledModel, judge: Judge, path: Path, part: ModelResults, targets: Sequence[Target]
) -> list[Outcome]:
    if part.inputs_sha256 != model.inputs_sha256():
        raise _foreign(path, "was made from other reference cases than the bundle's", model)
    by_checksum = {file.sha256: target for target, file in model.record.files.items()}
    outcomes: list[Outcome] = []
    for run in part.runs:
        if not (target := by_checksum.get(run.model_sha256)):
            cause = (
                "comes from another model file: none in the bundle has the checksum "
                f"{run.model_sha256[:12]}. Its precision or its export may differ"
            )
            raise _foreign(path, cause, model)
        if target in targets:
            try:
                outcomes.append((judge.verdict(run, model.record.label(target)), run.timings))
            except InputError as error:
                raise InputError(f"{path} is incomplete. {error}") from None
    lane, device = part.runs[0].lane, part.runs[0].device
    return outcomes + [
        _not_run(model.record.label(first.target), lane, f"{accelerator} on {device}: {why}")
        for first, _ in outcomes[:1]
        for accelerator, why in part.not_run.items()
    ]


def _foreign(path: Path, cause: str, model: BundledModel) -> InputError:
    return InputError(
        f"{path} {cause}. Build the app with {model.folder} and run its self-test again."
    )
