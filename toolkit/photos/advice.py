"""Reasons to retake a photo. toolkit/network/quality.py decides which apply."""

from enum import StrEnum


class Advice(StrEnum):
    """Each names an output of `QUALITY_CONTRACT`."""

    TOO_DARK = "too_dark"
    CLIPPED = "clipped"

    @property
    def message(self) -> str:
        return _MESSAGES[self]


_MESSAGES = {
    Advice.TOO_DARK: "The photo is too dark. Face a window or a lamp and retake it.",
    Advice.CLIPPED: "The face is overexposed. Move out of direct light and retake the photo.",
}
