"""The error for one unusable photo, which a batch reports and then passes over."""

from export.base.errors import InputError


class PhotoError(InputError):
    """One photo cannot be judged. The message gives the cause and the next step, but no path."""
