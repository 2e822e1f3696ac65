"""A file's time by the user's modules and lines, from its runtime's own profiler."""

import pkgutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from toolkit_export.base.places import Place
from toolkit_export.base.silence import silenced
from toolkit_export.bundle.folder import BundledModel
from toolkit_export.formats import Driver, Target
from toolkit_export.formats.steps import Step
from toolkit_export.run.runners.host import as_refusal

_SECONDS = 0.5
_TURNS = 3  # of each file, when two are compared
_MOST_NAMED = 5
_NOTABLE = 0.1  # of the largest change


def profile(
    model: BundledModel, target: Target, driver: Driver, seconds: float = _SECONDS
) -> list[Step]:
    """One inference's steps on this machine, with the places that the bundle knows for them."""
    path, places = model.model_path(target), model.record.files[target].places
    case = model.first_case()
    with as_refusal(f"profile {path.name}"), silenced():
        profiler = pkgutil.resolve_name(f"toolkit_export.formats.{target}.profile:steps")
        steps: list[Step] = profiler(path, driver, case, seconds)
    return [s.model_copy(update=places.get(s.operator, Place())._asdict()) for s in steps]


def where(step: Step) -> str:
    """In full: its module and line, or else the operator itself."""
    return str(Place(step.module, step.line)) or f"{step.kind} (operator {step.operator})"


def owner(step: Step) -> str:
    """Its module. What the top module computes itself goes by its line."""
    return step.module or where(step)


def total_ms(steps: Iterable[Step]) -> float:
    return sum(step.ms or 0 for step in steps)


def grouped(steps: Iterable[Step], key: Callable[[Step], str]) -> dict[str, list[Step]]:
    """The slowest group first, and in each the slowest step."""
    groups = defaultdict(list)
    for step in sorted(steps, key=lambda step: -(step.ms or 0)):
        groups[key(step)].append(step)
    return dict(sorted(groups.items(), key=lambda group: -total_ms(group[1])))


def departures(steps: Sequence[Step], inside: Callable[[Step], bool]) -> list[list[Step]]:
    """Each stretch of steps that follows one `inside`, and is not."""
    stretches = [(is_in, [*stretch]) for is_in, stretch in groupby(steps, inside)]
    return [stretch for is_in, stretch in stretches[1:] if not is_in]


def slowest(model: BundledModel, target: Target, driver: Driver) -> list[str]:
    """For a file that is over its budget."""
    steps = profile(model, target, driver)
    groups, total = [*grouped(steps, owner).values()][:_MOST_NAMED], total_ms(steps)
    return [f"{where(its[0])} takes {total_ms(its) / total:.0%}" for its in groups if total]


def slower(
    model: BundledModel, baseline: BundledModel, target: Target, driver: Driver
) -> list[str]:
    """The modules that take longer than the baseline's, by how much they add."""
    turns = [
        [profile(side, target, driver, _SECONDS / _TURNS) for side in (model, baseline)]
        for _ in range(_TURNS)
    ]
    now, before = (min(side, key=total_ms) for side in zip(*turns, strict=True))
    named = all(side.record.files[target].modules for side in (model, baseline))

    def key(step: Step) -> str:  # never a line, since an edit moves those below it
        return step.module if named and step.module else f" {step.kind}"

    was, groups = defaultdict(list, grouped(before, key)), grouped(now, key)
    added = {name: total_ms(its) - total_ms(was[name]) for name, its in groups.items()}
    least = max(_NOTABLE * max(added.values()), 0)
    return [
        f"{where(groups[name][0])} got slower: {total_ms(groups[name]):.3g} ms"
        + (f" in all {groups[name][0].kind}" if name.startswith(" ") else "")
        + f", was {total_ms(was[name]):.3g}"
        for name in sorted(added, key=lambda name: -added[name])[:_MOST_NAMED]
        if added[name] > least
    ]
