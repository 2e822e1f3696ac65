"""Errors that are meant for the user, each with the exit code that it stands for."""


class ToolkitError(Exception):
    """A message that names the thing, the cause and the next step."""

    exit_code: int


class GateError(ToolkitError):
    """Something was measured and missed its limit."""

    exit_code = 1


class InputError(ToolkitError):
    """Bad usage or a bad file."""

    exit_code = 2


class UnavailableError(ToolkitError):
    """Something that was asked for cannot run on this machine."""

    exit_code = 3
