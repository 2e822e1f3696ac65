"""The bundle's model card. It holds aggregates only."""

import re
from pathlib import Path

from export.base.console import printable
from export.bindings.generate import render
from export.bundle.record import BundleRecord
from toolkit.domain.figures import Estimate
from toolkit.network.checkpoint import Checkpoint
from toolkit.shipping.starter import starter_record


def write_card(folder: Path, record: BundleRecord, checkpoint: Checkpoint) -> None:
    render(
        Path(__file__).with_name("MODEL_CARD.md.jinja"),
        folder / "MODEL_CARD.md",
        {"text": _text, "estimate": _estimate},
        record=record,
        info=checkpoint.info,
        is_starter=checkpoint.is_starter,
        measured=starter_record(checkpoint.sha256),
    )


def _text(name: str) -> str:
    """Users' text, with the punctuation that Markdown could act on escaped."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", printable(name))


def _estimate(estimate: Estimate | None, style: str) -> str:
    return "not measured" if estimate is None else format(estimate, style)
