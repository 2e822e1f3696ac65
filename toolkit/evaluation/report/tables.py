"""Results as tables of text, which the terminal and the HTML page both show."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from toolkit.data.headers import LAB
from toolkit.domain.figures import Estimate, Scores, Summary
from toolkit.evaluation.agreement import Agreement, AgreementScores
from toolkit.evaluation.baselines import CHEEK_PIXELS
from toolkit.evaluation.consistency import Consistency, ConsistencyScores
from toolkit.evaluation.paired import UNSEEN
from toolkit.evaluation.results import Against, Comparison, Evaluation, ShadeChange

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
    "bar_error": ("ΔE after the slider", ".2f"),
    "bar_reaches": ("Slider reaches", ".1%"),
    **{
        f"surest_{percent}_by_{name}": (f"ΔE, surest {percent}% by {title}", ".2f")
        for name, title in (("det", "|Σ|"), ("eq10", "eq. 10"))
        for percent in (25, 50, 75)
    },
    "shade_delta_e": ("ΔE to best shade", ".2f"),
    "shade_log_likelihood": ("Log-likelihood of best shade", ".2f"),
    "rank_by_likelihood": ("Rank by likelihood", ".2f"),
    "rank_by_distance": ("Rank by distance", ".2f"),
    "best_in_first_3": ("Best shade in first three", ".1%"),
    "nearest_in_first_3": ("Nearest shade in first three", ".1%"),
    "median_ms": ("Median ms", ".2f"),
    "p95_ms": ("95th percentile ms", ".2f"),
    "excess_error": ("Against none", "+z.1%"),
    "auroc": ("AUROC", ".3f"),
    "old": ("Old ΔE", ".2f"),
    "new": ("New ΔE", ".2f"),
    "change": ("Change", "+z.2f"),
    "verdict": ("Verdict", "s"),
    "more_people": ("More people needed", ",d"),
    "colour_shift": ("Colour moves by ΔE", ".2f"),
    "coverage_90_change": ("Change in 90% coverage", "+z.1%"),
    "flagged_change": ("Change in flagged", "+z.1%"),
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
REFERENCE = {False: "the skin in each person's other photos", True: "the skin in the same photo"}
_COMPARED = {
    "accuracy": "Both models' mean error on the same photos.",
    "consistency": "The ΔE between two photos of one person, with the new model scaled to the old "
    "one's spread between people. The bands go by both models' answers.",
}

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


def evaluation_tables(result: Evaluation, *, name_people: bool) -> Iterator[Table]:
    if result.verdict and (verdicts := verdict_table(result.verdict)):
        yield verdicts
    if upgrade := result.upgrade:
        yield _table(
            "What users would notice",
            {"all": upgrade.overall, **upgrade.bands},
            ["people", "colour_shift", "coverage_90_change", "flagged_change", "shade_changed"],
            "What switching to the new model does, better or not: how far a photo's colour moves, "
            "and the change in the share of readings covered and of photos that get the slider.",
        )
    if result.summary:
        yield from filter(_has_figures, _accuracy(result.summary, result.baselines))
    if (wrong := result.wrong_bands) and wrong.predictors:
        yield _table(
            "Warnings of a wrong band",
            wrong.predictors,
            ["auroc"],
            f"The model's skin-tone band is wrong in {wrong.share:.1%} of photos. This is how well "
            "each score warns of that, best first.",
        )
    if result.agreement.overall.photos:
        yield from filter(_has_figures, _agreement(result.agreement))
    yield from filter(_has_figures, _consistency(result.consistency))
    if upgrade and upgrade.shade_changes is not None:
        yield _shade_changes(upgrade.shade_changes, name_people)


def verdict_table(against: Against) -> Table | None:
    """None if there is nothing to weigh. Steadiness is scaled, so only its change is shown."""
    if against.obstacle or against.same_colours:
        return None
    errors = ["old", "new"] if against.basis == "accuracy" else []
    return _table(
        f"Against {against.old_model}",
        {"all": against.overall, **against.bands},
        ["verdict", "change", *errors, "people", "more_people"],
        f"{_COMPARED[against.basis]} A change below zero favours the new model. There is a verdict "
        f"when the change is {UNSEEN} or more and its whole interval is on one side of zero; a "
        "band needs stronger evidence and more people.",
    )


def comparison_tables(result: Comparison) -> Iterator[Table]:
    methods = {name: dict(m) | dict(m.summary.overall) for name, m in result.methods.items()}
    rows = methods | {name: dict(summary.overall) for name, summary in result.baselines.items()}
    coverages = "coverage_50", "coverage_90", "coverage_95"
    ranks = "rank_by_likelihood", "rank_by_distance", "best_in_first_3", "nearest_in_first_3"
    tables = [
        _table(
            "Accuracy and uncertainty (the paper's Table 2)",
            rows,
            ["median_ms", "delta_e", "excess_error", "log_likelihood", "auc", "angle"],
            "Lower is better for time, ΔE and angle, and higher for log-likelihood and AUC. The "
            "last three rows are baselines, which a method has to beat.",
        ),
        _table(
            "Coverage and the slider",
            rows,
            ["delta_e2000", *coverages, "bar_reaches", "bar_error"],
            "An honest method's coverage is near the share in the column's name. The last column "
            "is the error that is left if the slider is set perfectly.",
        ),
        _table(
            "Error of the surest photos",
            methods,
            [measure for measure in MEASURES if measure.startswith("surest_")],
            "If a method knows when it is wrong, the error of its surest 25% is well below the "
            "others.",
        ),
        _table(
            "Shade recommendation (the paper's Table 3)",
            rows,
            ["shade_delta_e", "shade_log_likelihood", *ranks],
            "How near the top each method puts the right shade. A rank of 1 is first.",
        ),
        _error_by_band(result.summaries),
    ]
    return filter(_has_figures, tables)


def slice_tables(summaries: Mapping[str, Summary]) -> Iterator[Table]:
    """Every measure of every model, in one table for each band and each group."""
    first = next(iter(summaries.values()))
    for band in first.bands:
        yield _side_by_side(f"Band: {band}", {m: s.bands[band] for m, s in summaries.items()})
    for group in first.groups:
        yield _side_by_side(f"Group: {group}", {m: s.groups[group] for m, s in summaries.items()})


def _side_by_side(title: str, scores: Mapping[str, Scores], reading: str = "") -> Table:
    """A column for each model, and a row for each measure."""
    first = next(iter(scores.values()))
    title += f" (people: {first.people:,}, photos: {first.photos:,})"
    measures = [name for name in Scores.model_fields if name not in ("people", "photos")]
    return Table(title, list(zip(*_table(title, scores, measures).rows, strict=True)), reading)


def _shade_changes(changes: Sequence[ShadeChange], name_people: bool) -> Table:
    if name_people:
        header = "Person", "Band", "Old", "New"
        rows = [(change.person, change.band, change.old, change.new) for change in changes]
    else:
        header = "Band", "Old", "New", "People"
        moves = Counter((change.band, change.old, change.new) for change in changes)
        rows = [(*move, f"{count:,}") for move, count in moves.most_common()]
    return Table(
        f"People whose usual first shade changes: {len(changes):,}",
        [[Cell(text) for text in row] for row in (header, *rows)],
        f"{'These people' if changes else 'Nobody'} would usually be offered another shade first.",
    )


def _accuracy(summary: Summary, baselines: Mapping[str, Summary]) -> Iterator[Table]:
    yield _side_by_side(
        "All photos",
        {name: one.overall for name, one in {"model": summary, **baselines}.items()},
        "The model beside three simple baselines. Its ΔE should be below the first two's, its "
        "angle below the third's, and each coverage near the share in its name.",
    )
    measures = "people", "delta_e", "lightness_bias", "coverage_90", "flagged", "bar_reaches"
    for title, model, cheeks in (
        ("By skin-tone band", summary.bands, baselines[CHEEK_PIXELS].bands),
        ("By group", summary.groups, baselines[CHEEK_PIXELS].groups),
    ):
        yield _table(
            title,
            {name: dict(s) | {"cheek_delta_e": cheeks[name].delta_e} for name, s in model.items()},
            [*measures, "cheek_delta_e"],
            "Look for a row whose ΔE stands out. An L* bias above zero means answers that are too "
            "light, and flagged photos get the slider.",
        )


def _agreement(agreement: Agreement) -> Iterator[Table]:
    measures = [*AgreementScores.model_fields]
    reading = (
        "A correlation: 1 is perfect, and a model that ignores the skin's colour gets little. An "
        "SD near 0 means one answer for everybody."
    )
    title = f"Agreement with {REFERENCE[agreement.studio]}"
    yield _table(title, {"all": agreement.overall}, measures, reading)
    reading = (
        "Agreement is lower among people who are alike. Near 0, the model does not tell them apart."
    )
    yield _table("Agreement by group", agreement.groups, measures, reading)


def _consistency(consistency: Consistency) -> Iterator[Table]:
    measures = [*ConsistencyScores.model_fields]
    reading = (
        "A good model has a low repeat (one person, two photos) beside its spread (different "
        "people). Ignoring the skin's colour is steady too, so read this beside agreement."
    )
    yield _table("Consistency", {"all": consistency.overall}, measures, reading)
    title = "Consistency by the band of each person's mean answer"
    reading = "Look for a band with a high repeat. The spread within a band is always small."
    yield _table(title, consistency.bands, measures, reading)
    reading = "Look for a group with a high repeat."
    yield _table("Consistency by group", consistency.groups, measures, reading)


def _error_by_band(summaries: Mapping[str, Summary]) -> Table:
    header = [Cell(""), *map(Cell, next(iter(summaries.values())).bands)]
    rows = [
        [Cell(name), *(_cell(scores.delta_e, ".2f") for scores in summary.bands.values())]
        for name, summary in summaries.items()
    ]
    reading = "Read along a row: a fair method has about the same error in every band."
    return Table("ΔE by skin-tone band", [header, *rows], reading)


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


def _has_figures(table: Table) -> bool:
    return len(table.rows[0]) > 1


def _cell(value: object, spec: str) -> Cell:
    if not isinstance(value, Estimate):
        return Cell("-" if value is None else format(value, spec))
    low, high = ("" if end is None else format(end, spec) for end in (value.low, value.high))
    return Cell(format(value.value, spec), "" if low == high else f"{low} to {high}")
