"""Finds the fewest layers to take out of int8 for a file to pass its gate.

Plans are tried on calibration inputs, in real files on the real runtime. Of each graph, tuned or
not, the held-out cases see only the plan that was chosen, and at most two more cautious ones.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import count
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
FEWEST_MULTIPLY_ADDS = 20_000_000  # below this, time and size are mostly overhead
_FLOAT16_SIZE = 0.5  # of float32's


@dataclass(frozen=True)
class Wanted:
    """A file that is to be written and judged."""

    conversion: Conversion  # of the user's own graph
    path: Path
    label: FileLabel
    verdicts: Callable[[Path], list[Verdict]]  # raises GateError for a file that fails
    repair_numbers: Iterator[int] = field(default_factory=lambda: count(1))  # tuned or not


@dataclass(frozen=True)
class Passed:
    saved: Saved
    verdicts: list[Verdict]
    tuned: bool = False
    repair: Repair | None = None


class Diagnosis:
    """What is learned about one graph, once for all targets."""

    def __init__(self, source: Source, gates: Gates, own: ModelSettings, verbose: bool) -> None:
        self.source, self._gates, self.own, self.verbose = source, gates, own, verbose
        self._untuned: Diagnosis | None = None
        self.kept_paths = [f"{source.root_path}.{name}" for name in own.keep_float]
        names = [name for name, _ in source.module.get_submodule(source.root).named_modules()]
        for name in own.keep_float:
            if not name or name not in names:
                close = " or ".join(f"`{each}`" for each in get_close_matches(name, names[1:], 3))
                raise InputError(
                    f"--keep-float names `{name}`, which {source.contract.name} does not have. "
                    + (f"Did you mean {close}?" if close else "Name one as `named_modules()` does.")
                )

    def of(self, tuned: Source) -> "Diagnosis":
        diagnosis = Diagnosis(tuned, self._gates, self.own, self.verbose)
        diagnosis._untuned = self
        return diagnosis

    @property
    def is_tuned(self) -> bool:
        return self.source.tuned is not None

    @cached_property
    def graph(self) -> LayerGraph:
        with explained("The layers cannot be ranked", self.source, self.verbose):
            return LayerGraph(self.source)

    @cached_property
    def kept(self) -> Plan:
        """What the user keeps in float. Every int8 file starts from it."""
        return keeping(self.graph, self.kept_paths) if self.kept_paths else PLAIN

    @cached_property
    def roundings(self) -> list[Rounding]:
        graph = self.graph
        with (
            step("Ranking the layers by the harm that int8 does in each"),
            explained("The layers cannot be ranked", self.source, self.verbose),
        ):
            return measure(graph, self.source)

    @cached_property
    def judge(self) -> Judge:
        if self._untuned:  # the same inputs, and the same module's answers
            return self._untuned.judge
        assert self.source.calibration is not None
        cases = unstacked(self.source.named(self.source.calibration))
        inputs = stacked(spaced(cases, _MOST_TRIED_ON))
        expected = self.source.reference(inputs)
        trials = Cases(inputs, expected, "calibration inputs")
        return Judge(self.source.contract, trials, self._gates, self.own.tighter())

    def ranking(self, conversion: Conversion) -> list[Harm]:
        return ranking(self.roundings, conversion.scheme, self.kept)[:_MOST_RANKED]


class Repairer:
    def __init__(self, diagnosis: Diagnosis, conversion: Conversion, wanted: Wanted) -> None:
        self.diagnosis, self.conversion, self.wanted = diagnosis, conversion, wanted
        self.path, self.label = wanted.path, wanted.label

    def repaired(self, why: str, whole_size: int) -> Passed:
        diagnosis = self.diagnosis
        harms = diagnosis.ranking(self.conversion)
        plans = ladder(diagnosis.graph, diagnosis.roundings, self.conversion.scheme, diagnosis.kept)
        if not plans:
            raise GateError(_hopeless("No layer can be kept in float"))
        say(describe_ranking(harms))
        first, last = self._first_to_pass(plans), len(plans) - 1
        for index in dict.fromkeys([first, (first + last + 1) // 2, last]):
            plan, judged = plans[index], next(self.wanted.repair_numbers)
            with step(f"Checking {self.label.file} with {_count(plan)}"):
                saved = self.conversion.write("int8", self.path, plan)
                try:
                    verdicts = self.wanted.verdicts(self.path)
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
                plain_size=whole_size,
            )
            return Passed(saved, verdicts, diagnosis.is_tuned, repair)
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
        if not native or saved.multiply_adds.total < FEWEST_MULTIPLY_ADDS:
            return
        with step(f"Comparing {self.label.file} with float32"):
            self.wanted.conversion.write("float32", plain := self._beside("float32"))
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
    layers = len(plan.levels)
    return f"float activations or weights in {layers} {'layer' if layers == 1 else 'layers'}"


def _hopeless(opening: str) -> str:
    return f"{opening} while {LEAST_INT8_SHARE:.0%} of the multiply-adds keep 8-bit weights."
