"""`toolkit evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from toolkit.cli.options import Json, Junit, Markdown, Verbose, with_options
from toolkit.settings import EvaluateSettings


@with_options
def command(
    settings: EvaluateSettings,
    model: Annotated[
        Path | None,
        typer.Argument(
            metavar="[MODEL|BUNDLE]",
            help="A checkpoint, a bundle or a model file in one. Default: the starter model.",
        ),
    ] = None,
    verbose: Verbose = False,
    as_json: Json = False,
    junit: Junit = None,
    markdown: Markdown = None,
) -> None:
    """Measure a model's accuracy, uncertainty and consistency on people whom it has never seen."""
    from toolkit.evaluation.evaluate import evaluate
    from toolkit.evaluation.report import ci
    from toolkit.evaluation.report.terminal import print_evaluation, print_json
    from toolkit_export.base.console import say
    from toolkit_export.bundle.verdict import EXIT_CODES, worst_status
    from toolkit_export.check.reports.files import ReportFiles

    files = ReportFiles(junit, markdown, settings.report)
    result = evaluate(model, settings)
    if as_json:
        print_json(result)
    else:
        print_evaluation(result, verbose)
    files.write_texts(ci.as_junit(result), ci.as_markdown(result))
    if missed := [str(gate) for gate in result.gates if gate.status != "passed"]:
        say("Error: " + "\n".join(missed))
    raise typer.Exit(EXIT_CODES[worst_status(result.gates)])
