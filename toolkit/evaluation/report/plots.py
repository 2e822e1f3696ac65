"""The paper's plots as SVG. None of them holds a name from the manifest."""

import base64
import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from toolkit.domain.colour import Floats
from toolkit.evaluation import metrics
from toolkit.evaluation.scoring import Predictions, Scored
from toolkit.network.checkpoint_info import Epoch
from toolkit.network.heads import Method

RECALL = np.linspace(0.05, 1, 96)  # below 5% the mean is mostly noise

# Okabe and Ito's colours, which stay apart with colour-blind vision.
_COLOURS = {
    "none": "#777777",
    "isotropic": "#E69F00",
    "cholesky": "#009E73",
    "dropout": "#CC79A7",
    "sampling-free": "#56B4E9",
    "euler": "#D55E00",
}
_MEASURED = "#0072B2"


def recall_curves(methods: Mapping[Method, Scored]) -> str:
    """Figure 2."""
    figure = _figure()
    axes = figure.subplots()
    for method, scored in methods.items():
        photos, colour = scored.photos, _COLOURS[method]
        error = photos["delta_e"].to_numpy()
        for doubt, style in (photos["log_det"], "-"), (-photos["probability_close"], "--"):
            curve = metrics.error_against_recall(error, doubt.to_numpy(), RECALL)
            axes.plot(100 * RECALL, curve, style, color=colour)
    axes.set(xlabel="Photos kept, surest first (%)", ylabel="Mean ΔE of those kept")
    axes.grid(alpha=0.25)
    _legend(figure, list(methods), "by |Σ|", "by eq. 10")
    return _svg(figure)


def error_directions(predictions: Predictions, photos: NDArray[np.intp], lab: Floats) -> str:
    """Figure 5: the predictions for one person's photos, and one σ along each main axis."""
    assert predictions.covariance is not None
    mean = predictions.mean[photos]
    variances, vectors = np.linalg.eigh(predictions.covariance[photos])
    reach = vectors[:, :, 2] * np.sqrt(variances[:, 2:])
    ends = np.stack([mean - reach, mean + reach])
    figure = _figure()
    for axes, across, name in zip(figure.subplots(1, 2), (1, 2), ("a*", "b*"), strict=True):
        axes.plot(ends[..., across], ends[..., 0], color=_COLOURS["euler"], linewidth=1, alpha=0.7)
        predicted = axes.scatter(mean[:, across], mean[:, 0], 18, color=_COLOURS["euler"])
        measured = axes.scatter(*lab[photos][:, [across, 0]].T, 90, _MEASURED, marker="X", zorder=3)
        axes.set(xlabel=name, ylabel="L*")
        axes.set_aspect("equal", adjustable="datalim")
        axes.grid(alpha=0.25)
    _legend_below(figure, [predicted, measured], ["predicted", "measured"])
    return _svg(figure)


def training_curves(histories: Mapping[Method, Sequence[Epoch]], measure: str, label: str) -> str:
    """Figures 7 and 8; `measure` is `error` or `loss`."""
    figure = _figure()
    axes = figure.subplots()
    for method, history in histories.items():
        for part, style in ("held_out", "-"), ("training", "--"):
            values = [getattr(epoch, f"{part}_{measure}") for epoch in history]
            marker = "o" if len(history) == 1 else ""
            axes.plot(range(1, len(history) + 1), values, style + marker, color=_COLOURS[method])
    axes.set(xlabel="Epoch", ylabel=label)
    axes.locator_params(axis="x", integer=True)
    axes.grid(alpha=0.25)
    _legend(figure, list(histories), "calibration people", "training people")
    return _svg(figure)


def _figure() -> Figure:
    """Narrow enough that its text can be read on a phone."""
    return Figure(figsize=(5.2, 3.8), layout="constrained")


def _legend(figure: Figure, methods: Sequence[str], solid: str, dashed: str) -> None:
    lines = [Line2D([], [], color=_COLOURS[method]) for method in methods]
    lines += [Line2D([], [], color="black")]
    lines += [Line2D([], [], color="black", linestyle="--")]
    _legend_below(figure, lines, [*methods, solid, dashed])


def _legend_below(figure: Figure, marks: Sequence[Artist], labels: Sequence[str]) -> None:
    figure.legend(marks, labels, loc="outside lower center", ncols=3, frameon=False)


def _svg(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
