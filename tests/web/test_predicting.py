"""Any network's package takes a photo of any size, and answers in its pixels."""

import pytest

from tests.apps import marks
from tests.web.conftest import png, text
from toolkit_export.bindings.web import static_files

pytestmark = pytest.mark.web

PREDICT = """async (sdk, sourceOf, [names, photos, grid]) => {
  const edges = ({ x, y, width, height }) => [x, y, x + width, y + height];
  const answers = photos.map(() => ({}));
  const files = photos.map(([photo]) => sourceOf(photo));
  const place = (cell, side) => Math.floor((Math.floor(cell) * side) / grid) + 0.5;
  for (const name of names) {
    const model = await sdk.load(sdk[`${name}Model`]);
    for (const [index, [, width, height]] of photos.entries()) {
      const answer = await model.predict(files[index]);
      const { region, boxes, points, top, probabilities, mask, picture } = answer;
      const classAt = (_, i) => sdk.classAt(mask, place(i % grid, width), place(i / grid, height));
      const numbers =
        boxes?.flatMap(({ classIndex, score, box }) => [classIndex, score, ...edges(box)]) ??
        points?.flatMap(({ confidence, point }) => [confidence, point.x, point.y]) ??
        top?.flatMap(({ classIndex, score }) => [classIndex, score]).concat(...probabilities) ??
        (mask && Array.from({ length: grid * grid }, classAt)) ??
        [...sdk.rgbOf(picture)];
      const labels = (boxes ?? points ?? top ?? []).map(({ label }) => label);
      answers[index][name] = { region: edges(region), numbers, labels };
    }
    model.close();
  }
  return answers;
}"""


def test_photos_of_any_size_get_pythons_predictions(marks_for, serve, chromium):
    bundle, frames = marks_for("tflite"), marks.frames()
    photos = [(text(png(one.upright)), *one.size) for one in frames]
    with chromium.new_page() as page:
        page.goto(serve(static_files(bundle) | {"index.html": b""}))
        blob = "(png) => new Blob([Uint8Array.fromBase64(png)])"
        script = f"async (given) => ({PREDICT})(await import('./index.js'), {blob}, given)"
        answers = page.evaluate(script, [[*marks.MODELS], photos, marks.GRID])
    marks.assert_right_predictions(answers, frames, bundle)
