"""`toolkit train`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from toolkit.cli.options import Data, Verbose, with_options
from toolkit.settings import TrainSettings


@with_options
def command(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The checkpoint to write.")],
    settings: TrainSettings,
    verbose: Verbose = False,
) -> None:
    """Train a model on your photos, then calibrate and test it on other people."""
    from toolkit.domain.tuning import STEPS
    from toolkit.evaluation.report.verdict_text import describe_verdict
    from toolkit.studies.train import train
    from toolkit_export.base.console import printable
    from toolkit_export.base.errors import GateError

    model = train(data, out, settings)
    if model is None or model.info.metrics is None or model.info.skill is None:
        return
    scores, skill, tuning = model.info.metrics.overall, model.info.skill, model.info.tuning
    print(f"Wrote {printable(str(out))}")
    if tuning and tuning.step == "recalibrate":
        print(tuning.conclusion)
    elif tuning:
        print(*describe_verdict(tuning.verdicts, "the starting model"), tuning.scope, sep="\n")
    if verbose and tuning and tuning.errors:
        print("Mean ΔE of each step, cross-validated:")
        for step, error in tuning.errors.items():
            print(f"  {STEPS[step]:24}{error:.2f}{'  kept' if step == tuning.step else ''}")
    if verbose or not tuning:
        print(f"On {scores.people} test people ({scores.photos} photos), with 95% intervals:")
        print(f"  mean ΔE            {scores.delta_e:.2f}")
        print(f"  a constant's ΔE    {skill.constant_error:.2f}")
        if scores.coverage_90 and scores.flagged:
            print(f"  in 90% ellipsoid   {scores.coverage_90:.0%}")
            print(f"  flagged uncertain  {scores.flagged:.0%}")
    if skill.fault:
        raise GateError(
            f"{out} was written, but is not shown to beat a constant colour (see above), so "
            "`toolkit export` will refuse it."
        )
    if tuning and tuning.fault:
        raise GateError(f"{out} was written, but errs more than {settings.init} (see above).")
    then = "export" if settings.method == "euler" else "evaluate"
    options = ["--target", "all", "--data", data] if then == "export" else ["--data", "OTHERS.csv"]
    print(printable(f"Next: {shlex.join(map(str, ['toolkit', then, out, *options]))}"))
