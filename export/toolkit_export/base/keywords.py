"""A command's settings as one frozen dataclass, made from its options or a function's keywords."""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, TypeVar, get_args, get_origin

from toolkit_export.base.errors import InputError

T = TypeVar("T", bound="Settings")


@dataclass(frozen=True)
class Option:
    """Annotates a setting with how a command line gives it."""

    help: str
    metavar: str | None = None
    flag: str | None = None  # where it is not the setting's name
    parse: Callable[[Any], Any] | None = None  # reads text, and lets its own results through


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A subclass's `__post_init__` calls its parent's, and then checks its own values."""

    def __post_init__(self) -> None:
        pass

    @classmethod
    def of(cls, settings: Self | None = None, /, **keywords: Any) -> Self:
        """`settings`, or the defaults, with `keywords` in their declared types."""
        from pydantic import TypeAdapter, ValidationError  # too slow to load for --help

        values = (vars(settings) if settings else {}) | keywords
        known = {field.name: field for field in fields(cls)}
        for name in sorted(values.keys() - known.keys()):
            close = " or ".join(f"`{each}`" for each in get_close_matches(name, known, 2))
            advice = f"Did you mean {close}?" if close else f"There are {', '.join(known)}."
            raise InputError(f"There is no setting `{name}`. {advice}")
        for name, field in known.items():
            kind, option = get_args(field.type)
            if values.get(name) is None:
                if field.default is MISSING:
                    raise InputError(f"The setting `{name}` is missing. {option.help}")
            elif option.parse:
                values[name] = option.parse(values[name])
            elif get_origin(kind) is tuple and isinstance(values[name], str | Path):
                values[name] = (values[name],)
        try:
            return TypeAdapter(cls).validate_python(values)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            raise InputError(f"The setting `{name}` is {values[name]!r}. {first['msg']}.") from None

    def part(self, kind: type[T], **more: Any) -> T:
        """Those of the settings that `kind` has too."""
        names = {field.name for field in fields(kind)}
        return kind(**{name: value for name, value in vars(self).items() if name in names} | more)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
