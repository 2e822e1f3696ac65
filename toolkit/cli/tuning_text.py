"""What `toolkit train --init` says about the steps that it tried, and its verdict."""

from toolkit.domain.tuning import STEPS, Tuning
from toolkit.evaluation.report.verdict_text import describe_verdict


def print_tuning(tuning: Tuning) -> None:
    if tuning.errors:
        print("Mean ΔE of each step, cross-validated:")
    for step, error in tuning.errors.items():
        figure = "fell behind, and was given up" if error is None else f"{error:.2f}"
        print(f"  {STEPS[step]:24}{figure}{'  kept' if step == tuning.step else ''}")
    if tuning.step == "recalibrate":
        print(tuning.conclusion)
    else:
        print(*describe_verdict(tuning.verdicts, "the starting model"), sep="\n")
