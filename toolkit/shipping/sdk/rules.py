"""The numbers of Python's rules, by name, so that the apps' rules cannot drift from them."""

from types import ModuleType

from export.contract import Contract
from toolkit.data import ranking
from toolkit.domain import combining, contract, finder_contract
from toolkit.photos import advice, align, crop, finding
from toolkit.photos.errors import Refusal
from toolkit.photos.face import MIN_EYE_DISTANCE
from toolkit.predict import session

_NUMBERS: dict[ModuleType, str] = {
    contract: "SIZE SIGMA_FLOOR BAR_LENGTH BAR_STEPS",
    finder_contract: "VIEW",
    finding: "VIEW_SAMPLES TILE_STRIDE MIN_SCORE MOST_TRIES MOST_CLOSE_UPS MIN_HOPE SETTLED "
    "MIN_FACE MAX_COVERED",
    crop: "BLANK GLANCE",
    advice: "LIT_LEVEL MIN_LIT_SHARE CLIPPED_LEVEL MAX_CLIPPED_SHARE COLOURED_SPREAD "
    "MIN_COLOURED_SHARE MIN_TONES CROP_BLOCK FACE_BLOCK MIN_OWN_COLOUR MIN_OWN_COLOUR_SHARE",
    ranking: "PLAUSIBLE ALWAYS_CLOSE NEVER_CLOSE",
    combining: "STRAY_DELTA_E STRAY_FACTOR SETTLED_FRAMES SETTLED_DELTA_E",
    session: "MAX_FRAMES",
}


def rules_of(model: Contract) -> dict[str, object]:
    """What the `Rules` templates take. Points are complex numbers, x + iy."""
    numbers = {
        name: getattr(module, name) for module, names in _NUMBERS.items() for name in names.split()
    }
    numbers["CROP_SAMPLES"] = align.MAX_SAMPLES
    numbers["MIN_EYE_DISTANCE"] = float(MIN_EYE_DISTANCE)
    numbers["THRESHOLD"] = model.metadata["threshold"]
    crop_eyes = [contract.SIZE * complex(*eye) for eye in (contract.LEFT_EYE, contract.RIGHT_EYE)]
    return {
        "numbers": numbers,
        "ranges": {"FACE_ROWS": advice.FACE_ROWS, "FACE_COLUMNS": advice.FACE_COLUMNS},
        "eyes": {"CROP_EYES": crop_eyes, "VIEW_EYES": finder_contract.VIEW_EYES},
        "stages": [(zoom, 1j**turns, least) for zoom, turns, least in finding.STAGES],
        "offsets": model.metadata.get("threshold_offsets", [[0.0, 0.0]]),
        "shared": model.metadata.get("shared_error", combining.UNMEASURED),
        "advice": advice.Advice,
        "refusals": Refusal,
    }
