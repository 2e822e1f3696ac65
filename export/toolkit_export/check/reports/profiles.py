"""A file's profile as tables and sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from toolkit_export.check.bench import Measurement
from toolkit_export.check.profile import departures, grouped, owner, total_ms, where
from toolkit_export.check.reports.layout import Rows
from toolkit_export.formats.steps import Step

_MOST_ROWS, _MOST_NAMED = 10, 3


def profile_tables(steps: Sequence[Step], verbose: bool) -> list[Rows]:
    """By module, and by line. None if nothing was timed."""
    if not total_ms(steps):
        return []
    tables = [_rows("Module", steps, owner, verbose)]
    if any(step.line and step.module for step in steps):
        tables.append(_rows("Line", steps, lambda step: step.line or owner(step), verbose))
    return tables


def profile_sentences(measured: Measurement, verbose: bool) -> Iterator[str]:
    steps, most = measured.profile or [], None if verbose else _MOST_NAMED
    if steps[0].ms is None:
        yield "Not run: its times and compute units need macOS 14.4 or later."
    elif measured.target == "coreml":
        yield "The shares are the estimates of Core ML's compute plan."
    else:
        yield (
            f"Its {len(steps)} steps took {total_ms(steps):.3f} ms under the profiler, which "
            "counts whole microseconds."
        )
    if left := [step for step in steps if not step.accelerated]:
        yield (
            f"It leaves the accelerator{_share(left, steps)}, and runs these on {left[0].unit}: "
            f"{_listed(grouped(left, where).values(), most)}."
        )
    elif units := {step.unit for step in steps if step.unit}:
        yield f"It runs wholly on {' and '.join(sorted(units))}."
    if measured.precision == "int8":
        yield _on_int8(steps, most)
    if not any(step.line for step in steps):
        yield "The bundle records no source lines for this file. A new export adds them."


def _on_int8(steps: Sequence[Step], most: int | None) -> str:
    computing = [step for step in steps if step.computing != "conversion"]
    inside = [step for step in steps if step.computing == "int8"]
    if not inside:
        return "Only its weights are int8: every tensor between its steps is float."
    entry = f"It computes in int8{_share(inside, steps)}, from {where(inside[0])} on."
    if not (stretches := departures(computing, lambda step: step.computing == "int8")):
        return entry
    times = "once" if len(stretches) == 1 else f"{len(stretches)} times"
    firsts = [stretch[:1] for stretch in sorted(stretches, key=lambda its: -total_ms(its))]
    return f"{entry} It leaves int8 {times}: {_listed(firsts, most)}."


def _listed(groups: Iterable[Sequence[Step]], most: int | None) -> str:
    names = [
        f"{_kinds(its)} in {where(its[0])}" if its[0].module or its[0].line else where(its[0])
        for its in groups
    ]
    more = len(names) - len(names[:most])
    return "; ".join(names[:most]) + (f"; and {more} more, which --verbose shows" if more else "")


def _share(part: Sequence[Step], whole: Sequence[Step]) -> str:
    return f" for {total_ms(part) / total_ms(whole):.1%} of its time" if total_ms(whole) else ""


def _rows(title: str, steps: Sequence[Step], key: Callable[[Step], str], verbose: bool) -> Rows:
    groups = [*grouped(steps, key).items()]
    if not verbose and len(groups) > _MOST_ROWS + 1:
        rest = [step for _, its in groups[_MOST_ROWS:] for step in its]
        groups[_MOST_ROWS:] = [(f"{len(groups) - _MOST_ROWS} more", rest)]
    rows = [[title, "Mostly", "ms", "Share"]]
    for name, its in groups:
        most = next(iter(grouped(its, lambda step: f"{step.kind}, {step.computing}")))
        rows.append([name, most, f"{total_ms(its):.3f}", f"{total_ms(its) / total_ms(steps):.1%}"])
    return rows


def _kinds(steps: Sequence[Step]) -> str:
    return ", ".join(dict.fromkeys(step.kind for step in steps))
