"""The bundle's model card. It holds aggregates only."""

import re
from pathlib import Path

import jinja2

from export.base.console import printable
from export.bundle.record import BundleRecord
from toolkit.domain.figures import Estimate
from toolkit.network.checkpoint import Checkpoint
from toolkit.shipping.starter import starter_record


def write_card(folder: Path, record: BundleRecord, checkpoint: Checkpoint) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("toolkit", "shipping"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(text=_text, estimate=_estimate)
    card = environment.get_template("MODEL_CARD.md.jinja").render(
        record=record,
        info=checkpoint.info,
        is_starter=checkpoint.is_starter,
        measured=starter_record(checkpoint.sha256),
    )
    (folder / "MODEL_CARD.md").write_text(card, encoding="utf-8")


def _text(name: str) -> str:
    """Users' text, with the punctuation that Markdown could act on escaped."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", printable(name))


def _estimate(estimate: Estimate | None, style: str) -> str:
    return "not measured" if estimate is None else format(estimate, style)
