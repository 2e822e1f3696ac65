"""A diff as one HTML page, with the most changed photos. The light install has no templates."""

import base64
import io
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from importlib.resources import files
from itertools import islice
from pathlib import Path

from PIL import Image

from toolkit.changes.answers import Outcome, Pair
from toolkit.changes.results import Diff
from toolkit.evaluation.report.page_file import SIGNATURE
from toolkit.photos.align import Pixels
from toolkit.photos.decode import read_photo
from toolkit.predict.drawing import Drawing
from toolkit.predict.prediction import Prediction
from toolkit.predict.tasks.answer import NetworkAnswer
from toolkit_export.base.console import printable
from toolkit_export.base.files import replacing

MOST_SHOWN = 6  # photos of each model

_MOST_LINES = 5
_TONES = {"failed": "worse", "passed": "better", "not run": ""}
_HEAD = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{SIGNATURE}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>What changed</title>"""
_STYLE = """
td { white-space: nowrap; }
.changes { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr));
           gap: 1rem 2rem; overflow-wrap: anywhere; }
.sides { display: grid; grid-template-columns: 1fr 1fr; gap: 0.5rem; }
.sides figure, .sides img { width: 100%; }
"""


def write_page(diff: Diff, pairs: Mapping[str, Pair], photos: Path, path: Path) -> None:
    """The photos that it shows are read and run again, so that a diff need keep none."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as page:
        page.writelines(f"{part}\n" for part in _parts(diff, pairs, photos))


def _parts(diff: Diff, pairs: Mapping[str, Pair], photos: Path) -> Iterator[str]:
    style = (files("toolkit.evaluation.report") / "templates/report.css").read_text("utf-8")
    yield f"{_HEAD}\n<style>{style}{_STYLE}</style>\n</head>\n<body>\n<h1>What changed</h1>"
    tone = "" if diff.max_changed is None and diff.status == "passed" else _TONES[diff.status]
    yield f'<p class="verdict {tone}">{_each("b", [diff.conclusion])}</p>'
    header, *rows = diff.rows
    yield f'<div class="scroll"><table><thead><tr>{_each("th", header)}</tr></thead><tbody>'
    yield from (f"<tr>{_each('th', row[:1])}{_each('td', row[1:])}</tr>" for row in rows)
    yield f"</tbody></table></div>\n<ul>{_each('li', diff.remarks)}</ul>"
    for model in diff.models:
        if shown := model.changed[:MOST_SHOWN]:
            yield _each("h2", [f"{model.name}: the most changed photos"])
            yield '<div class="changes">'
            for name in shown:
                photo = read_photo(photos / name)
                sides = zip(("Old", "New"), pairs[model.name].outcomes(photo), strict=True)
                figures = "".join(_figure(side, outcome, photo) for side, outcome in sides)
                yield f'<div>{_each("h3", [name])}<div class="sides">{figures}</div></div>'
            yield "</div>"
    yield "</body>\n</html>"


def _figure(side: str, outcome: Outcome, photo: Pixels) -> str:
    swatch = ""
    if isinstance(outcome, NetworkAnswer):
        image, lines = outcome.draw().image, [*islice(outcome.lines(), _MOST_LINES)]
    elif isinstance(outcome, Prediction):
        image = Image.fromarray(outcome.crop.pixels)
        swatch = f'<div class="pair"><i style="background: {outcome.hex}"></i></div>'
        lines = ["L* {:.1f}  a* {:.1f}  b* {:.1f}".format(*outcome.lab)]
        lines += ["Flagged as uncertain"] * outcome.uncertain
        lines += [f"Shade {r.matches[0].name}" for r in [outcome.ranking()] if r]
    else:
        image, lines = Drawing(photo).image, [str(outcome)]
    image.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    caption = f"<figcaption><b>{side}</b>{_each('div', lines)}</figcaption>"
    return f'<figure><img alt="{side} answer" src="{source}">{swatch}{caption}</figure>'


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(printable(text))}</{tag}>" for text in texts)
