"""Finds the fewest layers to take out of int8 for a file to pass its gate.

Plans are tried on calibration inputs, in real files on the real runtime. The held-out cases see
only the plan that was chosen, and at most two more cautious ones after it.
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from toolkit_export.base.batches import stacked, unstacked
from toolkit_export.base.console import say, step
from toolkit_export.base.errors import GateError, InputError
from toolkit_export.base.files import size_of
from toolkit_export.bundle.repair import Harm, Repair, describe_ranking
from toolkit_export.bundle.verdict import FileLabel, Verdict
from toolkit_export.check.gates import Cases, Gates, Judge
from toolkit_export.check.latency import median_times
from toolkit_export.formats import FORMATS
from toolkit_export.formats.saved import Saved
from toolkit_export.graph.failures import explained
from toolkit_export.graph.layer_graph import LayerGraph
from toolkit_export.graph.plan import PLAIN, Level, Plan, Rounding
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import Conversion
from toolkit_export.quantize.harm import measure, spaced
from toolkit_export.quantize.plans import LEAST_INT8_SHARE, keeping, ladder, ranking
from toolkit_export.run.lanes.host import HostLane
from toolkit_export.settings import ModelSettings

MARGIN = 0.75  # a trial must keep to this share of each limit, since new cases will do worse
_MOST_TRIED_ON = 128  # cases
_MOST_RANKED = 20
_NOTICEABLE = 0.1  # a difference in time
_FEWEST_MULTIPLY_ADDS = 20_000_000  # below this, time and size are mostly overhead
_FLOAT16_SIZE = 0.5  # of float32's


class Diagnosis:
    """What is learned about one model, once for all targets."""

    def __init__(self, source: Source, gates: Gates, own: ModelSettings, verbose: bool) -> None:
        self._source, self._gates, self._own, self._verbose = source, gates, own, verbose
        names = [name for name, _ in source.module.get_submodule(source.root).named_modules()]
        for name in own.keep_float:
            if not name or name not in names:
                close = " or ".join(f"`{each}`" for each in get_close_matches(name, names[1:], 3))
                raise InputError(
                    f"--keep-float names `{name}`, which {source.contract.name} does not have. "
                    + (f"Did you mean {close}?" if close else "Name one as `named_modules()` does.")
                )

    @cached_property
    def _graph(self) -> LayerGraph:
        with explained("The layers cannot be ranked", self._source, self._verbose):
            return LayerGraph(self._source)

    @cached_property
    def kept(self) -> Plan:
        """What the user keeps in float. Every int8 file starts from it."""
        modules = [f"{self._source.root_path}.{name}" for name in self._own.keep_float]
        return keeping(self._graph, modules) if modules else PLAIN

    @cached_property
    def measured(self) -> tuple[LayerGraph, list[Rounding]]:
        graph, feeds = self._graph, self._source.calibration_feeds()
        with (
            step("Ranking the layers by the harm that int8 does in each"),
            explained("The layers cannot be ranked", self._source, self._verbose),
        ):
            return graph, measure(graph, feeds)

    @cached_property
    def judge(self) -> Judge:
        assert self._source.calibration is not None
        cases = unstacked(self._source.named(self._source.calibration))
        inputs = stacked(spaced(cases, _MOST_TRIED_ON))
        expected = self._source.reference(inputs)
        trials = Cases(inputs, expected, "calibration inputs")
        return Judge(self._source.contract, trials, self._gates, self._own.tighter())

    def ranking(self, conversion: Conversion) -> list[Harm]:
        return ranking(self.measured[1], conversion.scheme, self.kept)[:_MOST_RANKED]


@dataclass(frozen=True)
class Repairer:
    """Replaces the plain int8 file at `path`. `verdicts` raises GateError for a file that fails."""

    diagnosis: Diagnosis
    conversion: Conversion
    path: Path
    label: FileLabel
    verdicts: Callable[[Path], list[Verdict]]

    def repaired(self, why: str) -> tuple[Saved, list[Verdict], Repair]:
        harms = self.diagnosis.ranking(self.conversion)
        plans = ladder(*self.diagnosis.measured, self.conversion.scheme, self.diagnosis.kept)
        if not plans:
            raise GateError(_hopeless("No layer can be kept in float"))
        say(describe_ranking(harms))
        plain = shutil.move(self.path, self._beside("plain"))
        first, last = self._first_to_pass(plans), len(plans) - 1
        for judged, index in enumerate(dict.fromkeys([first, (first + last + 1) // 2, last]), 1):
            plan = plans[index]
            with step(f"Checking {self.label.file} with {_count(plan)}"):
                saved = self.conversion.write("int8", self.path, plan)
                try:
                    verdicts = self.verdicts(self.path)
                except GateError as error:
                    failure = error
                    continue
            self._require_gain(saved)
            repair = Repair(
                why=why,
                ranking=harms,
                in_float=plan.names(Level.FLOAT),
                float_activations=plan.names(Level.WEIGHTS),
                judged=judged,
                plain_size=size_of(Path(plain)),
            )
            return saved, verdicts, repair
        raise GateError(f"With {_count(plan)} it still fails. {failure}")

    def _first_to_pass(self, plans: Sequence[Plan]) -> int:
        """By bisection. The most cautious plan goes first, so that a lost cause costs one trial."""
        low, high = 0, len(plans) - 1
        verdict = self._trial(plans[high])
        if verdict.failures:
            opening = f"Even with {_count(plans[high])}, {verdict.failures[0]}"
            raise GateError(
                _hopeless(f"{opening} on the calibration inputs. No more can be kept in float")
            )
        while low < high and _has_margin(verdict):
            middle = (low + high) // 2
            if _has_margin(self._trial(plans[middle])):
                high = middle
            else:
                low = middle + 1
        return high

    def _trial(self, plan: Plan) -> Verdict:
        judge, path = self.diagnosis.judge, self._beside("trial")
        with step(f"Trying {self.label.file} with {_count(plan)}"):
            self.conversion.write("int8", path, plan)
            run = HostLane().run(path, FORMATS[self.label.target].cpu, judge.cases.inputs)
        return judge.verdict(run, self.label)

    def _require_gain(self, saved: Saved) -> None:
        """Time is only told. If it chose the file, one input could give two bundles."""
        native = FORMATS[self.label.target].cpu.execution == "native"
        if not native or saved.multiply_adds.total < _FEWEST_MULTIPLY_ADDS:
            return
        with step(f"Comparing {self.label.file} with float32"):
            self.conversion.write("float32", plain := self._beside("float32"))
            if (size := size_of(self.path) / size_of(plain)) > _FLOAT16_SIZE:
                raise GateError(
                    f"The repair that passes is {size:.2f} times as large as float32, so float16 "
                    "is the smaller file."
                )
            case = unstacked(self.diagnosis.judge.cases.inputs)[0]
            own, float32 = median_times([self.path, plain], case)
        if own > (1 + _NOTICEABLE) * float32:
            say(
                f"Warning: on this CPU, the repaired {self.label.file} takes {own / float32:.2f} "
                "times as long as float32. If speed matters more than size, give --precision "
                "float16."
            )

    def _beside(self, name: str) -> Path:
        return self.path.with_name(f"{name}-{self.path.name}")


def _has_margin(verdict: Verdict) -> bool:
    return not verdict.faults and all(f.value <= MARGIN * f.limit for f in verdict.findings)


def _count(plan: Plan) -> str:
    count = len(plan.levels)
    return f"float activations or weights in {count} {'layer' if count == 1 else 'layers'}"


def _hopeless(opening: str) -> str:
    return f"{opening} while {LEAST_INT8_SHARE:.0%} of the multiply-adds keep 8-bit weights."
