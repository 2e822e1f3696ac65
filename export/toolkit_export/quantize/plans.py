"""Which layers to take out of int8, in the order that removes the most harm for the least."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from toolkit_export.bundle.repair import Harm
from toolkit_export.graph.layer_graph import Layer, LayerGraph
from toolkit_export.graph.modules import paths_of
from toolkit_export.graph.plan import PLAIN, Level, Plan, Rounding, Scheme

LEAST_INT8_SHARE = 0.25  # of the trunk's multiply-adds; with less, float16 is the better file
_ANY_LAYER, _RESULTS = 0.05, 0.4  # what all layers together cost, where all products cost 1
_STEP = 0.8  # each plan leaves at most this share of the harm that the one before it leaves


def keeping(graph: LayerGraph, modules: Sequence[str]) -> Plan:
    """Every layer in float that has an operation in one of `modules`, which are in the program."""
    levels = {
        layer: Level.FLOAT
        for node, layer in graph.layer_of.items()
        if f"{paths_of(node)[-1].partition('@')[0]}.".startswith(tuple(f"{m}." for m in modules))
    }
    return Plan(levels, graph.owners)


def ranking(roundings: Iterable[Rounding], scheme: Scheme, kept: Plan = PLAIN) -> list[Harm]:
    """The layers of the plain int8 file, most harmful first."""
    harms: dict[Layer, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for rounding in roundings:
        if scheme.happens(rounding, kept.levels):
            harms[rounding.layer][rounding.what != "weights"] += rounding.harm
    return [
        Harm(layer=layer.name, weights=weights**0.5, activations=activations**0.5)
        for layer, (weights, activations) in sorted(harms.items(), key=lambda item: -sum(item[1]))
    ]


def ladder(
    graph: LayerGraph, roundings: Sequence[Rounding], scheme: Scheme, kept: Plan = PLAIN
) -> list[Plan]:
    """Plans that each take more out of int8 than the last, while enough stays in it."""
    total = graph.multiply_adds or 1
    values = sum(layer.values for layer in graph.layers) or 1

    def cost(layer: Layer, level: Level) -> float:
        """Time, roughly: float results are four times as large, and float products slower."""
        lost = layer.multiply_adds / total if level == Level.FLOAT else 0
        return _ANY_LAYER / len(graph.layers) + _RESULTS * layer.values / values + lost

    def worth(rounding: Rounding) -> float:
        steps = scheme.remedy(rounding).items()
        return rounding.harm / sum(cost(*step) for step in steps if step[1] > level_of(step[0]))

    def level_of(layer: Layer) -> Level:
        return levels.get(layer, Level.INT8)

    levels: dict[Layer, Level] = dict(kept.levels)
    steps: list[tuple[float, Plan]] = []
    refused: set[Rounding] = set()
    left = [rounding for rounding in roundings if scheme.happens(rounding, levels)]
    harm = sum(rounding.harm for rounding in left)
    while choices := [rounding for rounding in left if rounding not in refused]:
        best = max(choices, key=worth)
        raised = levels | {
            layer: max(level, level_of(layer)) for layer, level in scheme.remedy(best).items()
        }
        in_float = sum(layer.multiply_adds for layer in raised if raised[layer] == Level.FLOAT)
        if in_float > (1 - LEAST_INT8_SHARE) * total:
            refused.add(best)
            continue
        levels = {layer: raised[layer] for layer in graph.layers if layer in raised}
        left = [rounding for rounding in roundings if scheme.happens(rounding, levels)]
        steps.append((sum(rounding.harm for rounding in left), Plan(levels, graph.owners)))

    plans = []
    for remaining, plan in steps:
        if remaining <= _STEP * harm or plan is steps[-1][1]:
            plans.append(plan)
            harm = remaining
    return plans
