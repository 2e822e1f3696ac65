"""All that one diff found, in words and for machines."""

import json
from dataclasses import dataclass

from pydantic import Field

from toolkit_export.base.records import Record
from toolkit_export.bundle.verdict import EXIT_CODES, Judgement, Status, worst_status
from toolkit_export.check.reports.junit import junit_of
from toolkit_export.check.reports.layout import STATUS_WORDS, Rows
from toolkit_export.check.reports.markdown import OPENING, markdown_of


class Latency(Record):
    """Medians of the two files, timed in turns on this machine's CPU."""

    old_ms: float
    new_ms: float
    ratio: float


class ModelDiff(Judgement):
    """Its `faults` break an app's code, and its one finding is the share of changed answers."""

    name: str
    is_new: bool = False
    incomparable: bool = False  # it is gone, or its answers have another form
    serves: str | None = None  # the skin model, whose answers include this one's
    compared: int = 0  # photos for which either bundle has an answer
    changed: list[str] = Field(default_factory=list)  # photos, the most changed first
    causes: dict[str, int] = Field(default_factory=dict)  # with the number of photos
    accepted: list[str] = Field(default_factory=list)  # faults that were intended
    notes: list[str] = Field(default_factory=list)  # changes of contract that break no code
    old_size: int | None = None  # bytes
    new_size: int | None = None
    same_file: bool = False
    latency: Latency | None = None
    why_untimed: str | None = None

    @property
    def share(self) -> float | None:
        return len(self.changed) / self.compared if self.compared else None

    @property
    def is_excused(self) -> bool:
        """A new model has no earlier answers, and an accepted break may leave none to compare."""
        return self.is_new or (self.incomparable and bool(self.accepted))


@dataclass(frozen=True)
class Diff:
    models: list[ModelDiff]
    target: str | None  # whose files ran
    photos: int  # that could be read
    unreadable: int
    max_changed: float | None

    @property
    def status(self) -> Status:
        if all(model.is_new for model in self.models):
            return "not run"
        return worst_status(model for model in self.models if not model.is_excused)

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    @property
    def conclusion(self) -> str:
        own = [model for model in self.models if not model.serves]
        changed = [model for model in own if model.changed]
        parts = []
        if shown := [m for m in changed if self.status != "failed" or not m.findings[0].passed]:
            shares = f"{_percent(shown[0].share)} of the photos for {shown[0].name}"
            shares += "".join(f", {_percent(m.share)} for {m.name}" for m in shown[1:])
            limit = "" if self.max_changed is None else f" (limit {_percent(self.max_changed)})"
            parts.append(f"answers changed on {shares}{limit}")
        elif self.status == "passed" and any(model.compared for model in own):
            parts.append("no answer changed")
        for words, models in (
            ("the app's code breaks for", [m for m in own if m.faults]),
            ("the app's code breaks, as intended, for", [m for m in own if m.accepted]),
            (
                "nothing was compared for",
                [m for m in own if m.status == "not run" and not m.is_new],
            ),
            ("the bundle gains", [m for m in own if m.is_new]),
        ):
            parts += [f"{words} {', '.join(m.name for m in models)}"] * bool(models)
        ungated = self.status == "passed" and changed and self.max_changed is None
        return f"{'Changed' if ungated else STATUS_WORDS[self.status]}: {'; '.join(parts)}."

    @property
    def rows(self) -> Rows:
        rows = [["Model", "Result", "Answers changed", "Contract", "Size KB", "Latency ms"]]
        for model in self.models:
            answers = f"as part of {model.serves}" if model.serves else "not run"
            if model.compared:
                answers = f"{_percent(model.share)} ({len(model.changed)} of {model.compared})"
            sizes = [f"{size / 1000:,.0f}" for size in (model.old_size, model.new_size) if size]
            latency = "same file" if model.same_file else "not run"
            if times := model.latency:
                latency = f"{times.old_ms:.3g} → {times.new_ms:.3g} ({times.ratio - 1:+.0%})"
            contract = "changed" if model.notes else "new" if model.is_new else "same"
            ungated = model.status == "passed" and model.changed and self.max_changed is None
            result, size = "changed" if ungated else model.status, " → ".join(dict.fromkeys(sizes))
            contract = (
                "breaks" if model.faults else "breaks, accepted" if model.accepted else contract
            )
            rows.append([model.name, result, answers, contract, size, latency])
        return rows

    @property
    def remarks(self) -> list[str]:
        lines = []
        for model in self.models:
            causes = [f"{cause} ({count})" for cause, count in model.causes.items()]
            if 0 < model.compared < self.photos:
                lacking = self.photos - model.compared
                lines.append(
                    f"{model.name}: photos with no answer from either, set aside: {lacking}."
                )
            for opening, parts in (
                ("breaks the app's code", model.faults),
                ("breaks the app's code, as intended", model.accepted),
                ("changed its answers", causes),
                ("changed its contract", model.notes),
            ):
                lines += [f"{model.name} {opening}: {'; '.join(parts)}."] * bool(parts)
            if model.why_not_run and not model.serves:
                lines.append(f"Not run: {model.name}. {model.why_not_run}")
        lines += dict.fromkeys(f"Not timed: {m.why_untimed}" for m in self.models if m.why_untimed)
        if self.photos:
            unreadable = f"; {self.unreadable} more could not be read" * bool(self.unreadable)
            lines.append(f"Ran the {self.target} files on {self.photos} photos{unreadable}.")
        if self.max_changed is None:
            lines.append("Changed answers fail only with --max-changed.")
        return lines

    def as_json(self) -> str:
        models = [{"status": m.status, "share": m.share} | m.model_dump() for m in self.models]
        document = {"format": 1, "status": self.status} | vars(self) | {"models": models}
        return json.dumps(document, indent=2)

    def as_junit(self) -> str:
        cases = [(model.name, model) for model in self.models]
        excused = [model for model in self.models if model.is_excused]
        return junit_of("diff", {"changes": cases}, [self.conclusion, *self.remarks], excused)

    def as_markdown(self) -> str:
        """It names no photo, since a file's name may be a person's."""
        return markdown_of(f"{OPENING}: what changed", self.conclusion, [self.rows], self.remarks)


def _percent(share: float | None) -> str:
    return f"{100 * (share or 0):.3g}%"
