"""Compares two bundles, model by model, on a folder of photos."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from toolkit.changes.answers import Incomparable, Pair
from toolkit.changes.contracts import breaking_changes, other_changes
from toolkit.changes.page import write_page
from toolkit.changes.results import Diff, Latency, ModelDiff
from toolkit.evaluation.report.page_file import clear_destination
from toolkit.photos.sample import PhotoFolder
from toolkit.predict.loading import companions, model_in
from toolkit.predict.tasks.answer import Change
from toolkit.settings import DiffSettings
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.bundle.folder import Bundle, BundledModel, open_bundle
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.latency import against_baseline
from toolkit_export.formats import Target
from toolkit_export.run.runners.host import RuntimeRefusal, as_refusal


def diff(
    old: Bundle | Path | str,
    new: Bundle | Path | str,
    settings: DiffSettings | None = None,
    **keywords: Any,
) -> Diff:
    """What changed from one bundle to the next. A failure raises nothing: read `.status`."""
    settings = DiffSettings.of(settings, **keywords)
    clear_destination(settings.report, show_faces=False)
    old, new, folder = open_bundle(old), open_bundle(new), PhotoFolder(settings.photos)
    target, known = _shared_target(old, new, settings.target), new.models | old.models
    if unknown := {*settings.names, *settings.accept_break} - {*known}:
        raise InputError(f"Neither bundle holds {min(unknown)}. Choose from {', '.join(known)}.")
    serving = companions(old) | companions(new)
    models, pairs = {}, {}
    for name, before, now in _matched(old, new, settings.names):
        models[name] = _without_answers(name, before, now, target)
        if before and now and target and name not in serving:
            try:
                pairs[name] = Pair(
                    model_in(old, before.contract.name, [target]), model_in(new, name, [target])
                )
            except (InputError, UnavailableError, RuntimeRefusal) as error:
                why = {"why_not_run": str(error), "incomparable": isinstance(error, Incomparable)}
                models[name] = models[name].model_copy(update=why)
    if (was := old.record.package_name) != new.record.package_name:
        name, first = next(iter(models.items()))
        fault = f"the packages were named after {was}, and are after {new.record.package_name}"
        models[name] = first.model_copy(update={"faults": [*first.faults, fault]})
    for name, before, _ in _matched(old, new, settings.names):
        if {name, before and before.contract.name} & {*settings.accept_break}:
            accepted = {"faults": [], "accepted": models[name].faults}
            models[name] = models[name].model_copy(update=accepted)

    changes: dict[str, dict[str, Change]] = {name: {} for name in pairs}
    count = 0
    for path, photo in folder.photos("Comparing answers") if pairs else ():
        count += 1
        for name, pair in pairs.items():
            with as_refusal(f"run {name}"):
                if change := pair.change(*pair.outcomes(photo)):
                    changes[name][path.relative_to(folder.path).as_posix()] = change
    for name, by_photo in changes.items():
        models[name] = models[name].model_copy(update=_of_answers(by_photo, settings.max_changed))
    unreadable = len(folder) - count if pairs else 0
    result = Diff(
        [*_with_companions(models, serving, new.contract.name)],
        target,
        count,
        unreadable,
        settings.max_changed,
    )
    if settings.report:
        write_page(result, pairs, folder.path, settings.report)
    return result


def _shared_target(old: Bundle, new: Bundle, wanted: Target | None) -> Target | None:
    shared = [target for target in new.lightest_first if target in old.record.files]
    if wanted and wanted not in old.record.files | new.record.files:
        raise InputError(f"Neither bundle has a {wanted} file. Choose another --target.")
    return next((target for target in shared if wanted in (None, target)), None)


def _matched(
    old: Bundle, new: Bundle, names: tuple[str, ...]
) -> Iterator[tuple[str, BundledModel | None, BundledModel | None]]:
    """By name. Where each bundle holds just one model, those two match whatever their names."""
    before, now = old.models, new.models
    if len(before) == len(now) == 1:
        yield new.contract.name, old, new
        return
    chosen = {*names, *(companions(new) if new.contract.name in names else ())}
    for name in now | before:
        if name in chosen or not names:
            yield name, before.get(name), now.get(name)


def _without_answers(
    name: str, old: BundledModel | None, new: BundledModel | None, target: Target | None
) -> ModelDiff:
    files = [model.record.files[target] if model and target else None for model in (old, new)]
    found: dict[str, Any] = {"name": name}
    found["old_size"], found["new_size"] = (file and file.size for file in files)
    if not new:
        found["why_not_run"] = "The new bundle lacks it."
        return ModelDiff(**found, incomparable=True, faults=["the model is gone or renamed"])
    if not old:
        return ModelDiff(**found, is_new=True, why_not_run="The old bundle lacks it.")
    found["faults"] = [*breaking_changes(old.record, new.record)]
    found["notes"] = [*other_changes(old.record, new.record)]
    if not target:
        return ModelDiff(**found, why_not_run="The bundles do not both have that format.")
    if len({file.sha256 for file in files if file}) == 1:
        return ModelDiff(**found, same_file=True)
    try:
        timed = next(against_baseline(new, old, target, math.inf))  # the CPU is first
    except InputError as error:  # a copy of a bundle may lack the reference cases
        return ModelDiff(**found, why_untimed=str(error))
    if timed.median_ms is None or timed.baseline_ms is None:
        return ModelDiff(**found, why_untimed=timed.why_not_run or timed.faults[0])
    ratio = timed.findings[0].value
    return ModelDiff(
        **found, latency=Latency(old_ms=timed.baseline_ms, new_ms=timed.median_ms, ratio=ratio)
    )


def _with_companions(
    models: dict[str, ModelDiff], serving: set[str], skin: str
) -> Iterator[ModelDiff]:
    """One that changed shares the verdict on the skin model's answers. The others need no row."""
    for name, model in models.items():
        if name not in serving or skin not in models or model.faults or model.incomparable:
            yield model
        elif model.notes or not model.same_file:
            shared = {key: getattr(models[skin], key) for key in ("findings", "why_not_run")}
            yield model.model_copy(update=shared | {"serves": skin})


def _of_answers(by_photo: dict[str, Change], max_changed: float | None) -> dict[str, Any]:
    if not by_photo:
        return {"why_not_run": "Neither bundle has an answer for any photo. Give others."}
    changed = [photo for photo, change in sorted(by_photo.items()) if change.causes]
    changed.sort(key=lambda photo: -by_photo[photo].size)
    share = Finding(
        output="answers",
        measure="the share of photos that changed",
        value=len(changed) / len(by_photo),
        limit=1 if max_changed is None else max_changed,
    )
    causes = Counter(cause for change in by_photo.values() for cause in change.causes)
    counts = {"compared": len(by_photo), "causes": dict(causes.most_common())}
    return counts | {"changed": changed, "findings": [share]}
