"""The shade finder goes from a photo to shades in Firefox and WebKit."""

import colour
import numpy as np
import pytest

from tests.photos.conftest import icc_profile
from tests.photos.test_formats import encoded
from tests.web.conftest import text
from tests.web.tabs import BROWSERS, tab
from tests.web.test_demo import best
from toolkit.photos.decode import decode_photo
from toolkit.photos.face import Face
from toolkit.shipping import demo

pytestmark = pytest.mark.web

CHOOSE = """async (photo) => {
  const element = (id) => document.getElementById(id);
  const until = async (holds) => {
    while (!holds()) await new Promise((wake) => setTimeout(wake, 50));
  };
  await until(() => !element("not-started"));
  const file = new File([Uint8Array.fromBase64(photo)], "photo.jpg");
  const chosen = new DataTransfer();
  chosen.items.add(file);
  element("file").files = chosen.files;
  element("file").dispatchEvent(new Event("change"));
  await until(() => !element("result").hidden || !element("problem").hidden);
  if (element("result").hidden) throw new Error(element("problem").innerText);

  const shown = () => ({
    lab: element("lab").textContent.match(/-?\\d+\\.\\d/g).map(Number),
    names: [...element("shades").querySelectorAll(".name")].map((name) => name.textContent),
  });
  const first = shown();
  element("slider").value = element("slider").max;
  element("slider").dispatchEvent(new Event("input"));
  const { SkinTone } = await import("./skintone/index.js");
  const { eyes } = await (await SkinTone.load()).estimate(file);
  return [[eyes.left, eyes.right].map(({ x, y }) => [x, y]), first, shown()];
}"""


@pytest.mark.parametrize("browser", ["firefox", "firefox-p3", "webkit"])
def test_a_phones_photo_gives_pythons_shades(browser, bundle, model, clean):
    photo = encoded(clean, icc_profile=icc_profile(colour.RGB_COLOURSPACES["Display P3"]))
    with tab(BROWSERS[browser], demo.demo_site(bundle.folder)) as page:
        eyes, *screens = page.evaluate(CHOOSE, text(photo))
    expected = model.predict(decode_photo(photo), Face(*eyes))
    for position, shown in enumerate(screens):
        np.testing.assert_allclose(shown["lab"], expected.ranking(position).lab, atol=0.2)
        assert shown["names"][:3] == best(expected, position)[:3]
