"""The errors for one unusable photo, which a batch reports and then passes over."""

from enum import StrEnum

from export.base.errors import InputError


class PhotoError(InputError):
    """One photo cannot be judged. The message gives the cause and the next step, but no path."""


class Refusal(StrEnum):
    """Why a photo that could be read gets no colour."""

    NO_FACE = "no_face"
    EYE_OUTSIDE = "eye_outside"
    TOO_SMALL = "too_small"
    NO_COLOUR = "no_colour"
    CHEEKS_COVERED = "cheeks_covered"


class RefusedError(PhotoError):
    """The photo was read, and shows no skin to judge."""

    def __init__(self, reason: Refusal, message: str) -> None:
        super().__init__(message)
        self.reason = reason
