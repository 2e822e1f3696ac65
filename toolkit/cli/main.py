"""The `toolkit` command: its subcommands, and errors turned into messages and exit codes."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence

import typer

from export.errors import InputError, ToolkitError

app = typer.Typer(
    help="Put a skin-colour model on phones, and prove that it still agrees with PyTorch.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in [
    "export",
    "check",
    "bench",
    "predict",
    "simulate",
    "import_sheet",
    "train",
    "evaluate",
    "compare",
    "setup",
    "cache",
]:
    if importlib.util.find_spec(f"toolkit.cli.{name}"):
        module = importlib.import_module(f"toolkit.cli.{name}")
        if name == "cache":
            app.add_typer(module.app, name=name)
        else:
            app.command(name.removesuffix("_sheet"))(module.command)


def run(arguments: Sequence[str] | None = None) -> None:
    try:
        app(args=arguments, prog_name="toolkit")
    except OSError as error:  # a full disk, a folder that cannot be written
        place = f": {error.filename}" if error.filename else ""
        _stop(InputError(f"{error.strerror or error}{place}"))
    except ToolkitError as error:
        _stop(error)


def _stop(error: ToolkitError) -> None:
    from export.console import say

    say(f"Error: {error}")
    sys.exit(error.exit_code)
