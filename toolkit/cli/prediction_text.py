"""A prediction as lines for a terminal, with swatches where it can show colour."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from toolkit.domain.prediction import hex_colour
from toolkit.predict.prediction import Answer, Prediction
from toolkit.predict.session import Combined
from toolkit.predict.tasks.answer import NetworkAnswer
from toolkit_export.base.console import printable

_SHADES_SHOWN = 3


def print_prediction(name: str, prediction: Answer | NetworkAnswer) -> None:
    """Print one result on standard output."""
    console = Console(soft_wrap=True)
    console.print(Text(printable(name), "bold"))
    if isinstance(prediction, NetworkAnswer):
        for words in prediction.lines():
            console.print(Text(f"  {printable(words)}"))
        return
    for label, colours, words in _lines(prediction):
        line = Text(f"  {label:<8}")
        if colours and console.color_system and not console.no_color:
            for colour in colours:
                line.append("  ", f"on {colour}")
            line.append(" ")
        console.print(line.append(printable(words)))


def _lines(prediction: Answer) -> Iterator[tuple[str, list[str], str]]:
    bar = [hex_colour(colour) for colour in prediction.bar_srgb]
    lab = "L* {:.1f}  a* {:.1f}  b* {:.1f}".format(*prediction.lab)
    yield "colour", [prediction.hex] * len(bar), f"{lab}  {prediction.hex}"
    axis = "L* {:+.2f}  a* {:+.2f}  b* {:+.2f}".format(*prediction.axis)
    yield "bar", bar, f"{bar[0]} to {bar[-1]}, along {axis}"
    verdict = "uncertain: offer the slider" if prediction.uncertain else "not flagged as uncertain"
    spread = f"{prediction.sigma:.1f} along the bar, log_det {prediction.log_det:.2f}"
    yield "spread", [], f"{spread}; {verdict}"
    if prediction.band is not None:
        yield "band", [], f"{prediction.band}, confidence {prediction.confidence:.2f}"
    if ranking := prediction.ranking():
        best = ", ".join(
            f"{match.name} ({match.delta_e:.1f} away)" for match in ranking.matches[:_SHADES_SHOWN]
        )
        yield "shades", [], f"none is close; nearest: {best}" if ranking.nothing_close else best
    if isinstance(prediction, Combined):
        state = "settled" if prediction.settled else "more may still move the answer"
        if prediction.disagree:
            state = "they disagree, so check that all show one person, in good light"
        yield "photos", [], f"{prediction.frames} combined; {state}"
    if isinstance(prediction, Prediction) and prediction.reference:
        known = "L* {:g}  a* {:g}  b* {:g}".format(*prediction.reference.lab)
        yield "surface", [], f"corrected by the marked area, taken to be {known}"
    if isinstance(prediction, Prediction) and prediction.crop.faces_found > 1:
        yield "faces", [], f"{prediction.crop.faces_found} faces found; the largest is used"
    for advice in prediction.advice:
        yield "retake", [], advice.message
