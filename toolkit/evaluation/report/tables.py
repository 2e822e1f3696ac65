"""Results as tables of text, which the terminal and the HTML page both show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from toolkit.data.headers import LAB
from toolkit.domain.figures import Estimate, Scores, Summary
from toolkit.evaluation.agreement import Agreement, AgreementScores
from toolkit.evaluation.baselines import CHEEK_PIXELS
from toolkit.evaluation.consistency import Consistency, ConsistencyScores
from toolkit.evaluation.report import captions
from toolkit.evaluation.results import (
    Against,
    Comparison,
    Evaluation,
    FailureScore,
    ShadeChange,
    Upgrade,
    WrongBands,
)

# The title and number format of each field of the results.
MEASURES = {
    "people": ("People", ",d"),
    "photos": ("Photos", ",d"),
    "delta_e": ("ΔE", ".2f"),
    "delta_e2000": ("CIEDE2000", ".2f"),
    "lightness_bias": ("L* bias", "+.2f"),
    "log_likelihood": ("Log-likelihood", ".2f"),
    "auc": ("AUC, ΔE < 1", ".3f"),
    "angle": ("Angle, degrees", ".1f"),
    "coverage_50": ("50% coverage", ".1%"),
    "coverage_90": ("90% coverage", ".1%"),
    "coverage_95": ("95% coverage", ".1%"),
    "flagged": ("Flagged", ".1%"),
    "bar_error": ("ΔE after the bar", ".2f"),
    "bar_reaches": ("Slider reaches", ".1%"),
    **{
        f"surest_{percent}_by_{name}": (f"ΔE, surest {percent}% by {title}", ".2f")
        for name, title in (("det", "|Σ|"), ("eq10", "eq. 10"))
        for percent in (25, 50, 75)
    },
    "shade_delta_e": ("ΔE to best shade", ".2f"),
    "shade_log_likelihood": ("Its log-likelihood", ".2f"),
    "rank_by_likelihood": ("Its rank by likelihood", ".2f"),
    "rank_by_distance": ("Its rank by distance", ".2f"),
    "best_in_first_3": ("Best shade in first three", ".1%"),
    "nearest_in_first_3": ("Nearest shade in first three", ".1%"),
    "median_ms": ("Median ms", ".2f"),
    "p95_ms": ("95th pct. ms", ".2f"),
    "excess_error": ("Against none", "+.1%"),
    "auroc": ("AUROC", ".3f"),
    "aupr_error": ("AUPR-Error", ".3f"),
    "aupr_success": ("AUPR-Success", ".3f"),
    "fpr_at_95_tpr": ("FPR at 95% TPR", ".3f"),
    "old": ("Old ΔE", ".2f"),
    "new": ("New ΔE", ".2f"),
    "change": ("Change", "+z.2f"),
    "verdict": ("Verdict", "s"),
    "more_people": ("More people needed", ",d"),
    "colour_shift": ("Colour moves by", ".2f"),
    "coverage_90_change": ("90% coverage", "+.1%"),
    "flagged_change": ("Flagged", "+.1%"),
    "shade_changed": ("First shade differs", ".1%"),
    "cheek_delta_e": ("ΔE of cheek pixels", ".2f"),
    "pairs": ("Pairs", ",d"),
    "repeat": ("Repeat ΔE", ".2f"),
    "spread": ("Spread ΔE", ".2f"),
    "pair_coverage_90": ("Pairs inside 90%", ".1%"),
    **{f"agreement_{part.lower()}": (f"Agreement in {part}*", "z.2f") for part in LAB},
    **{f"deviation_{part.lower()}": (f"SD of {part}*", ".1f") for part in LAB},
    "darkest_eighth": ("L* of the darkest eighth", ".1f"),
}
_PER_SLICE = (
    "people",
    "delta_e",
    "lightness_bias",
    "coverage_90",
    "flagged",
    "bar_reaches",
    "cheek_delta_e",
)
_TABLE_2 = ("median_ms", "delta_e", "excess_error", "log_likelihood", "auc", "angle")
_BEYOND_TABLE_2 = (
    "delta_e2000",
    "coverage_50",
    "coverage_90",
    "coverage_95",
    "bar_reaches",
    "bar_error",
)
_RECALL = [measure for measure in MEASURES if measure.startswith("surest_")]
_TABLE_3 = (
    "shade_delta_e",
    "shade_log_likelihood",
    "rank_by_likelihood",
    "rank_by_distance",
    "best_in_first_3",
    "nearest_in_first_3",
)
_NOTICED = ("people", "colour_shift", "coverage_90_change", "flagged_change", "shade_changed")

Row = BaseModel | Mapping[str, object]


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text


@dataclass(frozen=True)
class Table:
    """The first row is the header, and the first cell of a row names it."""

    title: str
    rows: Sequence[Sequence[Cell]]
    reading: str = ""  # how to read it


def evaluation_tables(result: Evaluation) -> list[Table]:
    against = result.verdict
    tables = [verdict_table(against)] if against and not against.obstacle else []
    if result.upgrade is not None:
        tables.append(_upgrade(result.upgrade))
    if result.summary is not None:
        tables += _accuracy(result.summary, result.baselines)
    if result.wrong_bands is not None:
        tables.append(_wrong_bands(result.wrong_bands))
    if result.agreement is not None and result.agreement.overall.photos:
        tables += _agreement(result.agreement)
    if result.consistency is not None:
        tables += _consistency(result.consistency)
    return tables


def verdict_table(against: Against) -> Table:
    rows = {"all": against.overall, **against.bands}
    measures = ("verdict", "change", "old", "new", "people", "more_people")
    return _table(f"Against {against.old_model}", rows, measures, captions.VERDICT[against.basis])


def comparison_tables(result: Comparison) -> list[Table]:
    rows = {name: dict(m) | dict(m.summary.overall) for name, m in result.methods.items()}
    rows |= {name: dict(summary.overall) for name, summary in result.baselines.items()}
    summaries = {name: method.summary for name, method in result.methods.items()}
    tables = [
        _table("Accuracy and uncertainty (the paper's Table 2)", rows, _TABLE_2, captions.TABLE_2),
        _table("Coverage and the colour bar", rows, _BEYOND_TABLE_2, captions.COVERAGE),
        _table(
            "Error of the surest photos",
            {m: rows[m] for m in result.methods},
            _RECALL,
            captions.RECALL,
        ),
        _table("Shade recommendation (the paper's Table 3)", rows, _TABLE_3, captions.TABLE_3),
        _error_by_band(summaries | result.baselines),
    ]
    return [table for table in tables if len(table.rows[0]) > 1]


def slice_tables(summaries: Mapping[str, Summary]) -> list[Table]:
    """Every measure of every model, in one table for each band and each group."""
    first = next(iter(summaries.values()))
    by_band = [
        side_by_side(f"Band: {band}", {name: s.bands[band] for name, s in summaries.items()})
        for band in first.bands
    ]
    by_group = [
        side_by_side(f"Group: {group}", {name: s.groups[group] for name, s in summaries.items()})
        for group in first.groups
    ]
    return by_band + by_group


def side_by_side(title: str, scores: Mapping[str, Scores], reading: str = "") -> Table:
    """A column for each model, and a row for each measure."""
    first = next(iter(scores.values()))
    measures = [name for name in Scores.model_fields if name not in ("people", "photos")]
    upright = _table(
        f"{title} (people: {first.people:,}, photos: {first.photos:,})", scores, measures
    )
    return Table(upright.title, list(zip(*upright.rows, strict=True)), reading)


def changed_people(changes: Sequence[ShadeChange]) -> Table:
    rows = [("Person", "Band", "Old", "New"), *((c.person, c.band, c.old, c.new) for c in changes)]
    return _text_table(f"People whose usual first shade changes: {len(changes):,}", rows)


def changed_shades(changes: Sequence[ShadeChange]) -> Table:
    """`changed_people` without their identifiers."""
    moves = Counter((change.band, change.old, change.new) for change in changes).most_common()
    rows = [("Band", "Old", "New", "People"), *((*move, f"{count:,}") for move, count in moves)]
    return _text_table(f"People whose usual first shade changes: {len(changes):,}", rows)


def _accuracy(summary: Summary, baselines: Mapping[str, Summary]) -> list[Table]:
    summaries = {"model": summary, **baselines}
    tables = [
        side_by_side(
            "All photos", {name: s.overall for name, s in summaries.items()}, captions.ALL_PHOTOS
        )
    ]
    cheeks = baselines[CHEEK_PIXELS]
    tables.append(_slices("By skin-tone band", summary.bands, cheeks.bands))
    if summary.groups:
        tables.append(_slices("By group", summary.groups, cheeks.groups))
    return tables


def _agreement(agreement: Agreement) -> list[Table]:
    measures, title = [*AgreementScores.model_fields], captions.REFERENCE[agreement.studio]
    tables = [
        _table(f"Agreement with {title}", {"all": agreement.overall}, measures, captions.AGREEMENT),
        _table("Agreement by group", agreement.groups, measures, captions.AGREEMENT_GROUPS),
    ]
    return [table for table in tables if len(table.rows) > 1]


def _consistency(consistency: Consistency) -> list[Table]:
    measures, groups = [*ConsistencyScores.model_fields], consistency.groups
    tables = [
        _table("Consistency", {"all": consistency.overall}, measures, captions.CONSISTENCY),
        _table(
            "Consistency by the band of each person's mean answer",
            consistency.bands,
            measures,
            captions.CONSISTENCY_BANDS,
        ),
        _table("Consistency by group", groups, measures, captions.CONSISTENCY_GROUPS),
    ]
    return [table for table in tables if len(table.rows) > 1]


def _slices(title: str, model: Mapping[str, Scores], cheeks: Mapping[str, Scores]) -> Table:
    rows = {name: dict(s) | {"cheek_delta_e": cheeks[name].delta_e} for name, s in model.items()}
    return _table(title, rows, _PER_SLICE, captions.SLICES)


def _wrong_bands(wrong: WrongBands) -> Table:
    title = f"Predictors of a wrong band, best first; the band is wrong in {wrong.share:.1%}"
    return _table(title, wrong.predictors, [*FailureScore.model_fields], captions.WRONG_BANDS)


def _upgrade(upgrade: Upgrade) -> Table:
    rows = {"all": upgrade.overall, **upgrade.bands}
    return _table("What users would notice", rows, _NOTICED, captions.NOTICED)


def _error_by_band(summaries: Mapping[str, Summary]) -> Table:
    header = [Cell(""), *map(Cell, next(iter(summaries.values())).bands)]
    rows = [
        [Cell(name), *(_cell(scores.delta_e, ".2f") for scores in summary.bands.values())]
        for name, summary in summaries.items()
    ]
    return Table("ΔE by skin-tone band", [header, *rows], captions.ERROR_BY_BAND)


def _table(
    title: str, rows: Mapping[str, Row], measures: Sequence[str], reading: str = ""
) -> Table:
    """A column for each of these measures that some row has."""
    values = {name: dict(row) for name, row in rows.items()}
    shown = [m for m in measures if any(row.get(m) is not None for row in values.values())]
    header = [Cell(""), *(Cell(MEASURES[measure][0]) for measure in shown)]
    body = [
        [Cell(name), *(_cell(row.get(measure), MEASURES[measure][1]) for measure in shown)]
        for name, row in values.items()
    ]
    return Table(title, [header, *body], reading)


def _text_table(title: str, rows: Sequence[Sequence[str]]) -> Table:
    return Table(title, [[Cell(text) for text in row] for row in rows], captions.SHADE_CHANGES)


def _cell(value: object, spec: str) -> Cell:
    if not isinstance(value, Estimate):
        return Cell("-" if value is None else format(value, spec))
    interval = "" if value.low is None else f"{value.low:{spec}} to {value.high:{spec}}"
    return Cell(format(value.value, spec), interval)
