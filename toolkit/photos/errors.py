"""The errors for one unusable photo, which a batch reports and then passes over."""

from enum import StrEnum

from toolkit_export.base.errors import InputError


class PhotoError(InputError):
    """One photo cannot be judged. The message gives the cause and the next step, but no path."""


class Refusal(StrEnum):
    """Why a photo that could be read gets no colour."""

    NO_FACE = "no_face"
    EYE_OUTSIDE = "eye_outside"
    TOO_SMALL = "too_small"
    NO_COLOUR = "no_colour"
    CHEEKS_COVERED = "cheeks_covered"
    REFERENCE_OUTSIDE = "reference_outside"
    REFERENCE_TOO_SMALL = "reference_too_small"
    REFERENCE_ON_FACE = "reference_on_face"
    REFERENCE_CLIPPED = "reference_clipped"
    REFERENCE_TOO_DARK = "reference_too_dark"
    REFERENCE_UNEVEN = "reference_uneven"
    REFERENCE_MISMATCHED = "reference_mismatched"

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
    Refusal.REFERENCE_OUTSIDE: "The marked area reaches outside the photo. Mark the sheet.",
    Refusal.REFERENCE_TOO_SMALL: "The marked area is too small. Mark more of the sheet.",
    Refusal.REFERENCE_ON_FACE: (
        "The marked area is on the face. Hold the sheet just below the chin, and mark only that."
    ),
    Refusal.REFERENCE_CLIPPED: (
        "The sheet is overexposed. Lower the camera's exposure, as by tapping the sheet on the "
        "screen, or use a grey card."
    ),
    Refusal.REFERENCE_TOO_DARK: (
        "The sheet is too dark to measure. Face a window or a lamp, so that it lights both the "
        "sheet and the face."
    ),
    Refusal.REFERENCE_UNEVEN: (
        "The marked area is not of one colour. Mark a flat, blank part of the sheet, with no "
        "shadow, finger or edge in it."
    ),
    Refusal.REFERENCE_MISMATCHED: (
        "The marked area does not look like the expected sheet. Mark the sheet itself, and hold it "
        "in the same light as the face."
    ),
}


class RefusedError(PhotoError):
    """The photo was read, and shows no skin, or no known surface, to judge."""

    def __init__(self, reason: Refusal, message: str = "") -> None:
        super().__init__(message or reason.message)
        self.reason = reason
