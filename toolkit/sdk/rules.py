"""The numbers of Python's rules, by name, so that the apps' rules cannot drift from them."""

from typing import Any

from toolkit.data import ranking
from toolkit.domain import (
    bar,
    combining,
    contract,
    finder_contract,
    quality_contract,
    reference_contract,
)
from toolkit.photos import advice, align, finding, reference
from toolkit.photos.errors import Refusal
from toolkit.photos.face import MIN_EYE_DISTANCE
from toolkit.predict import following, session
from toolkit_export.contract import Contract

_MODULES = (
    contract,
    bar,
    finder_contract,
    align,
    finding,
    quality_contract,
    ranking,
    combining,
    session,
    following,
    reference_contract,
    reference,
)


def constants() -> dict[str, Any]:
    """Every public number of those modules, and every tuple of numbers. Points are x + iy."""
    named = (item for module in _MODULES for item in vars(module).items())
    public = {name: value for name, value in named if name.isupper() and name[0] != "_"}
    eyes = contract.LEFT_EYE, contract.RIGHT_EYE
    return {name: value for name, value in public.items() if _is_numeric(value)} | {
        "CROP_EYES": tuple(contract.SIZE * complex(*eye) for eye in eyes),
        "STAGES": tuple((zoom, 1j**turns, least) for zoom, turns, least in finding.STAGES),
    }


def _is_numeric(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_numeric, value))
    return type(value) in (int, float, complex)


def rules_of(model: Contract) -> dict[str, object]:
    """What Kotlin's and Swift's `Rules` templates take."""
    named = constants()
    numbers = {name: value for name, value in named.items() if type(value) in (int, float)}
    numbers["MIN_EYE_DISTANCE"] = float(MIN_EYE_DISTANCE)
    numbers["THRESHOLD"] = model.metadata["threshold"]
    darker = (bar.DEEP_BELOW, bar.DEEP_SIGMAS), (bar.DEEP_FROM, contract.BAR_SIGMAS)
    limits = "SKIN_LEAST_A", "SKIN_MOST_A", "SKIN_LEAST_B", "SKIN_MOST_B"
    return {
        "numbers": numbers,
        "window": model.metadata["window"],
        "eyes": {name: named[name] for name in ("CROP_EYES", "VIEW_EYES")},
        "stages": named["STAGES"],
        "curves": {
            "THRESHOLD_OFFSETS": model.metadata.get("threshold_offsets", [[0.0, 0.0]]),
            "DARKER_SIGMAS": darker,
            **{name: [*zip(bar.SKIN_L, getattr(bar, name), strict=True)] for name in limits},
        },
        "labs": {
            "SHARED_ERROR": model.metadata.get("shared_error", combining.UNMEASURED),
            "UNMEASURED": combining.UNMEASURED,
            "PAPER_LAB": reference_contract.PAPER_LAB,
        },
        "fixed_bar": bar.bar_length_of(model),
        "advice": advice.Advice,
        "refusals": Refusal,
    }
