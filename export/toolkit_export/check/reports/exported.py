"""What an export or a build wrote, or why it wrote nothing, as JSON, JUnit and Markdown."""

import json
from dataclasses import dataclass

from toolkit_export.base.errors import GateError
from toolkit_export.bundle.folder import Bundle
from toolkit_export.bundle.verdict import Judgement, Verdict
from toolkit_export.check.reports import layout
from toolkit_export.check.reports.junit import junit_of
from toolkit_export.check.reports.markdown import OPENING, markdown_of
from toolkit_export.check.reports.report import entry_of


@dataclass(frozen=True)
class Texts:
    json: str
    junit: str
    markdown: str


def of_bundle(command: str, bundle: Bundle) -> Texts:
    models = bundle.record.models
    files = [file for model in models for file in model.files.values()]
    verdicts: list[Verdict] = [verdict for file in files for verdict in file.parity]
    entries = [
        {"model": model.contract.name, "model_id": model.model_id, "target": target}
        | file.model_dump(include={"path", "precision", "size", "sha256", "requires", "rejected"})
        for model in models
        for target, file in model.files.items()
    ]
    document = {"status": "passed", "files": entries, "parity": [*map(entry_of, verdicts)]}
    notes = [f"{file.path}: {note}." for file in files for note in file.notes]
    cases = [(f"{layout.label(verdict)}, {verdict.judged_on}", verdict) for verdict in verdicts]
    conclusion = f"Passed: wrote {bundle.folder}."
    return Texts(
        json.dumps({"format": 1, "bundle": str(bundle.folder)} | document, indent=2),
        junit_of(command, {"parity": cases}, notes),
        markdown_of(f"{OPENING}: {command}", conclusion, [layout.file_rows(files)], notes),
    )


def of_error(command: str, error: Exception) -> Texts:
    """Only a gate fails. Any other error means that the gates were not run."""
    lines = [line.strip() for line in str(error).splitlines()]
    failed = isinstance(error, GateError)
    outcome = Judgement(faults=lines) if failed else Judgement(why_not_run=" ".join(lines))
    conclusion = f"{layout.STATUS_WORDS[outcome.status]}: nothing was written."
    return Texts(
        json.dumps({"format": 1, "status": outcome.status, "error": str(error)}, indent=2),
        junit_of(command, {command: [(command, outcome)]}, []),
        markdown_of(f"{OPENING}: {command}", conclusion, [], lines),
    )
