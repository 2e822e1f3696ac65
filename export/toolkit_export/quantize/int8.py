"""Finds an int8 file that passes: as the network is, then tuned, then with layers kept in float."""

import traceback
from collections.abc import Callable, Iterator
from functools import cached_property

from toolkit_export.base.console import say, step
from toolkit_export.base.errors import GateError
from toolkit_export.base.files import size_of
from toolkit_export.bundle.repair import describe_ranking
from toolkit_export.graph.failures import ConverterError, fit_to_store
from toolkit_export.graph.layer_graph import LayerGraph, kind
from toolkit_export.graph.plan import Scheme
from toolkit_export.graph.tuned import LARGEST_WEIGHT
from toolkit_export.quantize.conversion import Conversion
from toolkit_export.quantize.repair import FEWEST_MULTIPLY_ADDS, Diagnosis, Passed, Repairer, Wanted
from toolkit_export.quantize.tuning import Tuning
from toolkit_export.run.runners.host import RuntimeRefusal


class Int8Search:
    """For one model. What it learns on the way serves every target."""

    def __init__(self, plain: Diagnosis, repairs: bool) -> None:
        self._plain, self._repairs = plain, repairs
        self._by_weight: dict[int, Diagnosis] = {}
        self._untunable = False

    def passing(self, wanted: Wanted) -> Passed:
        plain = _Route(self._plain, wanted.conversion, wanted, self._repairs)
        for route, attempt in self._attempts(plain, wanted):
            try:
                return attempt()
            except (GateError, ConverterError) as error:
                is_whole = attempt == route.whole
                if route is plain and is_whole and not route.why:
                    raise  # neither tuning nor repair is for what a converter or runtime refuses
                failure = fit_to_store(error)
                if is_whole or route is not plain:
                    say(f"{route.name} {'failed' if is_whole else 'was not repaired'}. {failure}")
        raise GateError(f"{plain.why}\n{failure}")

    def _attempts(
        self, plain: "_Route", wanted: Wanted
    ) -> Iterator[tuple["_Route", Callable[[], Passed]]]:
        scheme = wanted.conversion.scheme
        tunes = self._plain.own.tune and scheme.activations is not None
        slow = tunes and _is_slow_untuned(self._plain.graph, scheme)
        if not slow:
            yield plain, plain.whole
        if tunes and (diagnosis := self._tuned(scheme.largest_weight)):
            conversion = Conversion(diagnosis.source, wanted.label.target, diagnosis.verbose)
            route = _Route(diagnosis, conversion, wanted, self._repairs)
            yield route, route.whole
            if self._repairs and route.why:
                yield route, route.repaired
        if slow:
            yield plain, plain.whole
        yield plain, plain.repaired

    def _tuned(self, largest_weight: int) -> Diagnosis | None:
        if largest_weight not in self._by_weight and not self._untunable:
            say(f"Tuning {self._plain.source.contract.name} for int8...")
            try:
                source = self._tuning.rounded(largest_weight)
                self._by_weight[largest_weight] = self._plain.of(source)
            except Exception as error:  # PyTorch raises every kind, and the untuned graph may do
                self._untunable = True
                if self._plain.verbose:
                    traceback.print_exc()
                say(f"It cannot be tuned ({type(error).__name__}); --verbose shows why.")
        return self._by_weight.get(largest_weight)

    @cached_property
    def _tuning(self) -> Tuning:
        return Tuning(self._plain.source, self._plain.kept_paths, self._plain.verbose)


def _is_slow_untuned(graph: LayerGraph, scheme: Scheme) -> bool:
    """A hard-swish has no int8 kernel, and a format may be fast only with smaller weights."""
    large = graph.multiply_adds >= FEWEST_MULTIPLY_ADDS
    narrower = large and scheme.largest_weight < LARGEST_WEIGHT
    return narrower or any(kind(node) == "hardswish" for node in graph.layer_of)


class _Route:
    """The files of one graph, tuned or not, for one target."""

    def __init__(
        self, diagnosis: Diagnosis, conversion: Conversion, wanted: Wanted, repairs: bool
    ) -> None:
        self._diagnosis, self._conversion, self._wanted = diagnosis, conversion, wanted
        self._repairs, self._size = repairs, 0
        self.name = wanted.label.file + (", tuned," if diagnosis.is_tuned else "")
        self.why = ""  # how the whole file's answers failed

    def whole(self) -> Passed:
        path = self._wanted.path
        with step(f"Converting and checking {self.name.rstrip(',')}"):
            saved = self._conversion.write("int8", path, self._diagnosis.kept)
            try:
                return Passed(saved, self._wanted.verdicts(path), self._diagnosis.is_tuned)
            except GateError as error:
                if not isinstance(error, RuntimeRefusal):
                    self.why, self._size = str(error), size_of(path)
                raise

    def repaired(self) -> Passed:
        if self._repairs:
            repairer = Repairer(self._diagnosis, self._conversion, self._wanted)
            return repairer.repaired(self.why, self._size)
        ranking = describe_ranking(self._diagnosis.ranking(self._conversion))
        raise GateError(f"{ranking}\nWith --precision auto, the worst of them are kept in float.")
