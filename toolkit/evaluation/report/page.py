"""The HTML report: one file that loads nothing else and names no person."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from toolkit.evaluation.report import plots, tables
from toolkit.evaluation.report.examples import Material, bars, example, typical_people
from toolkit.evaluation.report.glossary import glossary
from toolkit.evaluation.report.opening import Opening, open_comparison, open_evaluation
from toolkit.evaluation.report.page_file import clear_destination
from toolkit.evaluation.report.tables import Table
from toolkit.evaluation.results import Comparison, Evaluation, Gate, Origin
from toolkit.network.heads import SQUARED_ERROR_METHODS
from toolkit_export.base.console import say, step
from toolkit_export.base.files import replacing

_PHOTOS_PLOTTED = 40


@dataclass(frozen=True)
class _Content:
    title: str
    origin: Origin | None
    opening: Opening
    tables: Sequence[Table]
    slices: Sequence[Table]  # folded away until they are asked for
    gates: Sequence[Gate] = ()


def write_evaluation(path: Path, result: Evaluation, material: Material | None) -> None:
    """Photos without readings give no `material` for figures."""
    summaries = {"model": result.summary, **result.baselines} if result.summary else None
    content = _Content(
        "Evaluation of a skin-colour model",
        result.origin,
        open_evaluation(result),
        [*tables.evaluation_tables(result, name_people=False)],
        [*tables.slice_tables(summaries)] if summaries else [],
        result.gates,
    )
    _write(path, content, material)


def write_comparison(path: Path, result: Comparison, material: Material) -> None:
    content = _Content(
        "Six ways to estimate a skin colour's uncertainty",
        result.origin,
        open_comparison(result),
        [*tables.comparison_tables(result)],
        [*tables.slice_tables(result.summaries)],
    )
    _write(path, content, material)


def _write(path: Path, content: _Content, material: Material | None) -> None:
    show_faces = material is not None and material.show_faces
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with step("Drawing the report"):
        page = environment.get_template("report.html").render(
            vars(content),
            glossary=glossary(
                [*content.tables, *content.slices], material.methods if material else ()
            ),
            show_faces=show_faces,
            uncertainty=material and _uncertainty_figures(material),
            training=material and _training_figures(material),
        )
    clear_destination(path, show_faces)  # hours may have passed since the first check
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
    say(f"Wrote {path}" + (", which shows people's faces." if show_faces else "."))


def _uncertainty_figures(material: Material) -> dict[str, object] | None:
    """Figures 2 to 5. Examples come from the last method, which in a comparison is Euler's."""
    gaussians = {m: s for m, s in material.methods.items() if s.predictions.covariance is not None}
    if not gaussians:
        return None
    method, scored = list(gaussians.items())[-1]
    people = typical_people(scored.photos)
    extremes = [(own["log_det"].idxmin(), own["log_det"].idxmax()) for own in people.values()]
    band = scored.photos["band"].mode()[0]
    directions = None
    if "angle" in scored.photos:
        own = people[band].index.to_numpy()[:_PHOTOS_PLOTTED]
        directions = plots.error_directions(scored.predictions, own, material.faces.lab)
    doubtful = [(example(material, scored, photo), bars(material, photo)) for _, photo in extremes]
    return {
        "method": method,
        "recall": plots.recall_curves(gaussians),
        "extremes": [[example(material, scored, photo) for photo in pair] for pair in extremes],
        "bars": [(photo, its_bars) for photo, its_bars in doubtful if its_bars],
        "directions": directions,
        "directions_band": band,
    }


def _training_figures(material: Material) -> dict[str, str] | None:
    """Figures 7 and 8. Squared error and equation 3 are on different scales, so one is drawn."""
    histories = {method: history for method, history in material.histories.items() if history}
    if not histories:
        return None
    likelihood = {m: h for m, h in histories.items() if m not in SQUARED_ERROR_METHODS}
    label = "Loss (equation 3)" if likelihood else "Loss (squared error)"
    return {
        "error": plots.training_curves(histories, "error", "Mean ΔE"),
        "loss": plots.training_curves(likelihood or histories, "loss", label),
    }
