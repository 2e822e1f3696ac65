"""The `toolkit` command: its subcommands, and errors turned into messages and exit codes."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from toolkit.cli import (
    bench,
    build,
    cache,
    check,
    compare,
    demo,
    diff,
    evaluate,
    export,
    import_sheet,
    predict,
    setup,
    simulate,
    train,
)
from toolkit.cli.reporting import ReportingCommand
from toolkit.cli.tidying import TidyCommand
from toolkit_export.base.disks import explain
from toolkit_export.base.errors import InputError, ToolkitError, UnavailableError

_EVERYTHING = "If this is the light install, run `pip install .` in the toolkit's clone."


class ExportingCommand(TidyCommand, ReportingCommand):
    pass


app = typer.Typer(
    help="Put a skin-colour model on phones, and prove that it still agrees with PyTorch.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("export", cls=ExportingCommand)(export.command)
app.command("build", cls=ExportingCommand)(build.command)
app.command("check", cls=ReportingCommand)(check.command)
app.command("diff", cls=ReportingCommand)(diff.command)
app.command("bench")(bench.command)
app.command("predict")(predict.command)
app.command("demo")(demo.command)
app.command("simulate")(simulate.command)
app.command("import")(import_sheet.command)
app.command("train")(train.command)
app.command("evaluate", cls=ReportingCommand)(evaluate.command)
app.command("compare", cls=ReportingCommand)(compare.command)
app.command("setup")(setup.command)
app.add_typer(cache.app, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"toolkit {version('skintone-toolkit')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def run(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no Δ or σ by default
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            app(args=arguments, prog_name="toolkit")
        finally:
            _flush_results()
    except OSError as error:  # a full disk, a folder that cannot be written
        _stop(InputError(explain(error)))
    except MemoryError:  # not exit code 1, which is a failed gate's
        _stop(UnavailableError("This machine ran out of memory. Free some, or use smaller inputs."))
    except ModuleNotFoundError as error:
        _stop(UnavailableError(f"This needs `{error.name}`, which is not installed. {_EVERYTHING}"))
    except ToolkitError as error:
        _stop(error)


def _flush_results() -> None:
    """Python would do this as it exits, where a failure has no message and the code 120."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # the reader has all that it wanted
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


def _stop(error: ToolkitError) -> None:
    from toolkit_export.base.console import say

    say(f"Error: {error}")
    sys.exit(error.exit_code)
