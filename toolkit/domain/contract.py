"""What the skin model takes and gives, in every format."""

import hashlib
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from toolkit.domain.bands import BANDS
from toolkit.domain.threshold import Offsets
from toolkit_export.base.errors import InputError
from toolkit_export.bundle.folder import Bundle
from toolkit_export.bundle.record import ModelRecord
from toolkit_export.contract import Contract, Image, Tensor

SIZE = 128
LEFT_EYE = (0.36, 0.42)  # shares of the frame; left is the picture's left
RIGHT_EYE = (0.64, 0.42)
RESAMPLER = "supersampled-bilinear-1"
COLOUR_SPACE = "CIE L*a*b*, D65, 2 degree observer"

SIGMA_FLOOR = 0.25  # keeps half precision finite, and is finer than instruments repeat
DET_CEILING = 60_000.0  # half precision ends at 65,504
SHADE_SCORE_FLOOR = -60_000.0
BAR_STEPS = 11
BAR_LENGTH = 5.0  # ΔE from end to end of the paper's bar, and the least of one that follows σ
BAR_SIGMAS = 2.0  # each way

_BAR_LENGTHS = (1.0, 50.0)  # that a fixed bar may have
_INPUT = Image(name="image", shape=(SIZE, SIZE, 3), description="An aligned face, sRGB 0-255")
_OUTPUTS = {
    "lab": ((3,), "The mean colour, L*, a*, b*"),
    "srgb": ((3,), "The mean colour for display, 0-1"),
    "covariance": ((3, 3), "The calibrated covariance of lab"),
    "log_det": ((1,), "The natural logarithm of the covariance's determinant"),
    "det": ((1,), "The covariance's determinant, stopping at 60,000"),
    "axis": ((3,), "The likeliest direction of error: unit length, L* not negative"),
    "bar_lab": ((BAR_STEPS, 3), "The colour bar: lab in the middle, and each way along axis"),
    "bar_srgb": ((BAR_STEPS, 3), "The colour bar for display, 0-1"),
    "uncertain": ((1,), "1 when log_det is above the calibrated threshold, else 0"),
}


def skin_contract(
    threshold: float,
    shade_names: Sequence[str] = (),
    shade_lab: Sequence[Sequence[float]] = (),
    *,
    offsets: Offsets = (),
    shared_error: Sequence[float] | None = None,
    window: Sequence[slice] = (),
    confidence: bool = False,
    web_colours: bool = False,
    bar_length: float | None = None,
    colour_id: str = "",
    shade_columns: Mapping[str, Sequence[str]] | None = None,
) -> Contract:
    outputs: dict[str, tuple[tuple[int, ...], str]] = dict(_OUTPUTS)
    metadata: dict[str, JsonValue] = {
        "colour_space": COLOUR_SPACE,
        "left_eye": [*LEFT_EYE],
        "right_eye": [*RIGHT_EYE],
        "resampler": RESAMPLER,
        "threshold": threshold,
    }
    if bar_length is None:
        metadata["bar_sigmas"] = BAR_SIGMAS
    elif _BAR_LENGTHS[0] <= bar_length <= _BAR_LENGTHS[1]:
        metadata["bar_length"] = float(bar_length)
    else:
        raise InputError(
            f"--bar-length is {bar_length:g}; give a ΔE from {_BAR_LENGTHS[0]:g} to "
            f"{_BAR_LENGTHS[1]:g}, or leave it out for a bar that follows the model's σ."
        )
    if colour_id:
        metadata["colour_id"] = colour_id
    if window:
        metadata["window"] = [[part.start, part.stop] for part in window]
    if offsets:
        metadata["threshold_offsets"] = [[lightness, offset] for lightness, offset in offsets]
    if shared_error:
        metadata["shared_error"] = [*shared_error]
    if len(shade_names):
        outputs["shade_score"] = (len(shade_names),), "Each shade's log density; higher is likelier"
        metadata["shade_names"] = [*shade_names]
        metadata["shade_lab"] = [[float(value) for value in lab] for lab in shade_lab]
        if shade_columns:
            metadata["shade_columns"] = {name: [*cells] for name, cells in shade_columns.items()}
        if web_colours:
            metadata["web_colours"] = True
    if confidence:
        outputs["band_probability"] = (len(BANDS),), "Each ITA band's probability, light to dark"
        outputs["confidence"] = (1,), "Trust in the likeliest band, 0-1"
        metadata["bands"] = [*BANDS]
    return Contract(
        name="SkinTone",
        description="Skin colour from an aligned selfie, with oriented uncertainty",
        inputs=(_INPUT,),
        outputs=tuple(
            Tensor(name=name, shape=shape, description=description)
            for name, (shape, description) in outputs.items()
        ),
        metadata=metadata,
    )


def short_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def colour_id_of(record: ModelRecord) -> str:
    """An older bundle has none. Its apps stored `model_id`, so that stands in."""
    return str(record.contract.metadata.get("colour_id", record.model_id))


def is_skin_model(contract: Contract) -> bool:
    return contract.metadata.get("resampler") == RESAMPLER


def require_skin_model(bundle: Bundle) -> None:
    if not is_skin_model(bundle.contract):
        raise InputError(
            f"{bundle.folder} does not hold a skin-colour model that this release can run. Make "
            "one with `toolkit export`; other models are checked with `export.check_bundle`."
        )
