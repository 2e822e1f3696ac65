"""The bundle's model card. It holds aggregates only."""

from pathlib import Path

from toolkit.domain.figures import Estimate
from toolkit.network.checkpoint import Checkpoint
from toolkit.shipping.starter import starter_record
from toolkit_export.bindings.rendering import render
from toolkit_export.bundle.record import BundleRecord
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.reports.markdown import escaped


def write_card(folder: Path, record: BundleRecord, checkpoint: Checkpoint) -> None:
    render(
        Path(__file__).with_name("MODEL_CARD.md.jinja"),
        folder / "MODEL_CARD.md",
        {"text": escaped, "estimate": _estimate, "tightest": _tightest},
        record=record,
        info=checkpoint.info,
        is_starter=checkpoint.is_starter,
        measured=starter_record(checkpoint.sha256),
    )


def _tightest(findings: list[Finding]) -> str:
    one = max(findings, key=lambda each: each.value / (each.limit or 1))
    return f"`{one.output}`: {one.measure} {one.value:.2g}, of {one.limit:g}"


def _estimate(estimate: Estimate | None, style: str) -> str:
    return "not measured" if estimate is None else format(estimate, style)
