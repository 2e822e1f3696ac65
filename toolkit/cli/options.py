"""Makes a command's options from its settings, and holds those that only commands have."""

from collections.abc import Callable
from dataclasses import MISSING, fields
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from toolkit_export.base.keywords import Option, flag

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Verbose = Annotated[bool, typer.Option("--verbose", help="Show every figure.")]
BundleFolder = Annotated[
    Path, typer.Argument(metavar="BUNDLE", help="The folder that `toolkit export` wrote.")
]
Data = Annotated[Path, typer.Option(metavar="CSV", help="A manifest: image, person, L, a, b.")]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit.")]
Markdown = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write a pull-request summary.")
]


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spell out the parameter `settings` as one option a field, and let typer read `Option`s."""
    own = dict(signature(command).parameters)
    kind = own.pop("settings").annotation if "settings" in own else None
    spelled = fields(kind) if kind else ()
    parameters = [_parameter(f.name, f.type, f.default) for f in spelled]
    parameters += [_parameter(p.name, p.annotation, p.default) for p in own.values()]
    parameters.sort(key=lambda parameter: parameter.default is not Parameter.empty)

    @wraps(command, assigned=("__name__", "__doc__"))
    def call(**given: Any) -> None:
        if kind:
            values = {field.name: given.pop(field.name) for field in spelled}
            given["settings"] = kind.of(**{k: v for k, v in values.items() if v is not None})
        command(**given)

    call.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def _parameter(name: str, annotation: Any, default: Any) -> Parameter:
    kind, option = get_args(annotation)
    if isinstance(option, Option):
        if option.parse:
            kind, default = str | None, None  # typer would make text of the setting's own
        elif get_origin(kind) is tuple:  # it may be repeated
            kind, default = list[get_args(kind)[0]] | None, default or None  # type: ignore[misc]
        shown = typer.Option(option.flag or flag(name), metavar=option.metavar, help=option.help)
        annotation = Annotated[kind, shown]
    default = Parameter.empty if default is MISSING else default
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
