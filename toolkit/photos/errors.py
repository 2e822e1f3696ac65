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

    @property
    def message(self) -> str:
        """English wording for an app's user."""
        return _MESSAGES[self]


_MESSAGES = {
    Refusal.NO_FACE: (
        "No face was found. Use a photo from the front, with the whole face in view, close "
        "enough that it is not too small."
    ),
    Refusal.EYE_OUTSIDE: "An eye lies outside the photo. Show the whole face.",
    Refusal.TOO_SMALL: "The face is too small to judge. Move closer.",
    Refusal.NO_COLOUR: (
        "The photo is greyscale or of one hue, as sepia is, so it holds no skin colour. "
        "Use a colour photo without a filter."
    ),
    Refusal.CHEEKS_COVERED: (
        "The cheeks look covered, as by a mask or a hand. Uncover them and retake the photo."
    ),
}


class RefusedError(PhotoError):
    """The photo was read, and shows no skin to judge."""

    def __init__(self, reason: Refusal, message: str = "") -> None:
        super().__init__(message or reason.message)
        self.reason = reason
