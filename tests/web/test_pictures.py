"""Every browser reads a photo's file as Python does, whatever the monitor."""

import base64
import re
import struct
from pathlib import Path

import colour
import numpy as np
import pytest
from PIL import Image

from recipes.sample_photos import compact_profile, samples, with_chunk, with_gain_map
from tests.apps.photos import turned
from tests.photos.conftest import icc_profile
from tests.photos.test_formats import avif_coded_as, cheek, encoded
from tests.web.conftest import text
from tests.web.tabs import BROWSERS, FirefoxOnAWideMonitor, tab
from toolkit.photos.align import resample
from toolkit.photos.decode import decode_photo
from toolkit_export.bindings import web
from toolkit_export.run.web.runtime import ENGINE, files_below

pytestmark = pytest.mark.web

P3 = icc_profile(colour.RGB_COLOURSPACES["Display P3"])
START = """async () => {
  Object.assign(window, await import("./picture.js"), await import("./misreading.js"));
  window.blob = (text) => new Blob([Uint8Array.fromBase64(text)]);
  window.told = (picture) => [picture.height, picture.width, rgbOf(picture).toBase64()];
  window.unaided = async (file) => pixelsOf(await createImageBitmap(file));
}"""
MONITORS = BROWSERS | {"firefox-p3-all": FirefoxOnAWideMonitor(mode=1)}


@pytest.fixture(scope="module", params=MONITORS)
def browser(request):
    return request.param


@pytest.fixture(scope="module")
def page(browser, clean):
    files = files_below(ENGINE, "") | {"wide.jpg": encoded(clean, icc_profile=P3)}
    files["resampling.js"] = Path(web.__file__).parent / "package/bindings/resampling.js"
    with tab(MONITORS[browser], files) as page:
        page.evaluate(START)
        yield page


def pixels(told):
    assert isinstance(told, list), told
    height, width, packed = told
    return np.frombuffer(base64.b64decode(packed), np.uint8).reshape(height, width, 3)


def attempt(page, content, reader="readPicture"):
    return page.evaluate(f"(file) => {reader}(blob(file)).then(told, String)", text(content))


def read(page, content, reader="readPicture"):
    return pixels(attempt(page, content, reader))


def apart(one, other):
    return np.abs(np.float64(one) - other).mean()


def delta_e(one, other):
    """Between the mean colours of a cheek."""
    labs = [colour.XYZ_to_Lab(colour.sRGB_to_XYZ(cheek(p) / 255)) for p in (one, other)]
    return np.linalg.norm(labs[0] - labs[1])


@pytest.mark.parametrize("name", ["Display P3", "Adobe RGB (1998)", "sRGB", None])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_colour_profile_is_converted_as_python_converts_it(name, kind, page, clean):
    profile = name and icc_profile(colour.RGB_COLOURSPACES[name])
    file = encoded(clean, kind, icc_profile=profile, quality=92)
    expected, actual = decode_photo(file), read(page, file)
    assert name in ("sRGB", None) or apart(expected, clean) > 2.5
    assert apart(expected, actual) < 0.3
    assert delta_e(actual, expected) < 0.3


@pytest.mark.parametrize(
    "content",
    [
        lambda picture: avif_coded_as(picture, 12, 13),
        lambda picture: encoded(picture, "AVIF", quality=90, icc_profile=P3),
        lambda picture: with_chunk(picture, b"cICP" + bytes([12, 13, 0, 1])),
        lambda picture: encoded(picture, icc_profile=compact_profile("Display P3", (1.8,))),
        lambda picture: encoded(picture, icc_profile=P3, comment=bytes(60_000), xmp=b" " * 60_000),
        lambda picture: with_chunk(picture, b"gAMA" + struct.pack(">I", 62_500)),
    ],
    ids=["avif-nclx", "avif-profile", "png-cicp", "gamma", "late-profile", "png-gamma"],
)
def test_other_ways_to_declare_a_colour_space(content, page, clean):
    file = content(clean)
    expected = decode_photo(file)
    assert delta_e(expected, read(page, file)) < 0.6 and delta_e(expected, clean) > 2


def test_a_wide_monitor_misleads_firefox_and_the_self_test_sees_it(page, browser, clean):
    """`unaided` leaves the conversion to the browser."""
    file = encoded(clean, icc_profile=P3, quality=92)
    error = delta_e(decode_photo(file), read(page, file, "unaided"))
    faults = page.evaluate("() => misreadings(unaided)")
    assert (error > 3) == ("JPEG in Display P3" in str(faults)) == ("p3" in browser)
    assert ("no profile" in str(faults)) == (browser == "firefox-p3-all")
    assert page.evaluate("() => misreadings(readPicture)") == []


def test_an_image_element_gives_its_files_colours(page):
    element, file = page.evaluate("""async () => {
      const image = Object.assign(new Image(), { src: "wide.jpg" });
      await image.decode();
      const sources = [image, await (await fetch("wide.jpg")).blob()];
      return Promise.all(sources.map((source) => readPicture(source).then(told)));
    }""")
    assert apart(pixels(element), pixels(file)) < 0.3


def table_profile():
    """A made-up space, given as a table of 2 x 2 x 2 colours in Lab."""
    lab = np.array([*np.ndindex(2, 2, 2)]) @ [[30, 60, 20], [60, -60, 20], [10, 0, -40]]
    corners = (lab + np.array([0, 128, 128])) * [652.8, 256, 256]
    ramps = struct.pack(">2H", 0, 65535) * 3
    table = b"mft2" + struct.pack(">4x3Bx9I2H", 3, 3, 2, *np.eye(3, dtype=int).ravel() << 16, 2, 2)
    table += ramps + corners.astype(">u2").tobytes() + ramps
    tags = struct.pack(">I4sII", 1, b"A2B0", 144, len(table))
    return struct.pack(">I", 144 + len(table)) + P3[4:128].replace(b"XYZ", b"Lab") + tags + table


def test_a_space_that_the_package_cannot_convert_is_right_or_refused(page, browser, clean):
    """Here, a profile that holds a table in place of primaries."""
    file = encoded(clean, icc_profile=table_profile())
    if "p3" in browser:
        assert "cannot tell the photo's colours" in attempt(page, file)
    else:
        assert apart(decode_photo(file), read(page, file)) < 1


def test_no_browser_is_shown_a_gain_map(page, clean):
    """None of these applies one, so the files that reach the decoder are what is judged."""
    script = """async (file) => {
      const plain = createImageBitmap;
      let shown;
      window.createImageBitmap = (source, ...more) => {
        if (source instanceof Blob) shown = source;
        return plain(source, ...more);
      };
      const picture = await readPicture(blob(file)).finally(() => (createImageBitmap = plain));
      return [told(picture), (await shown.bytes()).toBase64()];
    }"""
    jpeg, avif = with_gain_map(clean, P3), encoded(clean, "AVIF", quality=90)
    branded = avif.replace(b"MA1B", b"tmap", 1)
    for file, base, mark in (jpeg, jpeg, rb"MPF\0|GainMapMax"), (branded, avif, b"tmap"):
        picture, shown = page.evaluate(script, text(file))
        assert re.search(mark, file) and not re.search(mark, base64.b64decode(shown))
        assert delta_e(decode_photo(base), pixels(picture)) < 0.6


def test_the_shipped_samples_are_read_by_python_in_their_listed_colours():
    listed = re.findall(r'colours: \[(.*?)\],\s*file: "(.*?)"', (ENGINE / "samples.js").read_text())
    assert len(listed) == len(samples())
    for colours, file in listed:
        patches = decode_photo(base64.b64decode(file))[4, 4::8]
        assert patches.ravel().tolist() == [*map(int, colours.split(","))]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_honoured(orientation, page, clean):
    upright = np.asarray(clean.reduce(4))
    stored = Image.fromarray(turned(upright, {6: 8, 8: 6}.get(orientation, orientation)))
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = encoded(stored, exif=exif, icc_profile=P3, quality=92)
    assert apart(decode_photo(file), read(page, file)) < 0.3


def test_a_turned_photo_larger_than_the_canvas_is_read_whole(page, clean):
    exif = Image.Exif()
    exif[0x0112] = 6
    file = encoded(clean.resize((2500, 1800)), exif=exif)
    assert np.array_equal(read(page, file), decode_photo(file))


def test_views_read_only_their_parts_of_a_frame_and_show_pythons_pixels(page):
    noise = np.random.default_rng(0).integers(0, 256, (700, 801, 3), dtype=np.uint8)
    face = [(300.2 + 200.7j, 2.4 + 0.3j), (302 + 203j, 2.4 + 0.2j)]
    tile = (-50.5j, 12.5)  # it reaches beyond the frame
    edges = [(-20 - 9j, 1.5j + 1), (820 + 710j, -3), (2000, 3)]
    search = [(7 * index, 9.3) for index in range(9)]
    views = [*face, tile, face[1], *edges, *search, (801, 12.5j), face[1]]
    script = """async ([file, views]) => {
      const { resample } = await import("./resampling.js");
      const { prototype } = OffscreenCanvasRenderingContext2D;
      const [plain, bitmap] = [prototype.getImageData, await bitmapOf(blob(file))];
      const frame = partsOf(bitmap);
      let read = 0;
      prototype.getImageData = function (x, y, width, height) {
        read += width * height;
        return plain.call(this, x, y, width, height);
      };
      const shown = views.map(([x, y, dx, dy]) => {
        const view = { origin: { x, y }, step: { x: dx, y: dy } };
        return [resample(frame, view, 64, 2).toBase64(), read];
      });
      prototype.getImageData = plain;
      return shown;
    }"""
    given = [(at.real, at.imag, step.real, step.imag) for at, step in views]
    file = text(encoded(Image.fromarray(noise), "PNG"))
    shown, counts = zip(*page.evaluate(script, [file, given]), strict=True)
    for packed, (origin, step) in zip(shown, views, strict=True):
        expected = resample(noise, origin, step, 64, 2)
        difference = pixels([64, 64, packed]).astype(int) - expected
        assert np.abs(difference).max() <= 1 and np.mean(difference != 0) < 0.01
    assert counts[0] == counts[1] < 0.1 * 700 * 801
    assert counts[2] == counts[3] <= counts[1] + 2 * 128 * 801  # a line of samples has two rows
    assert counts[-3] == counts[-1]  # the search has ended by reading all of it


def test_nothing_of_the_last_picture_shows_through_the_next(page):
    for alpha, level in (255, 200), (0, 0):
        file = encoded(Image.new("RGBA", (40, 30), (200, 200, 200, alpha)), "PNG")
        assert (read(page, file) == level).all()


def with_hlg_profile(picture):
    cicp = b"cicp\0\0\0\0" + bytes([9, 18, 0, 1])
    return encoded(picture, icc_profile=icc_profile(colour.RGB_COLOURSPACES["sRGB"], cicp=cicp))


def marked_adobe_rgb(picture):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    return encoded(picture, exif=exif)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda picture: b"", "damaged"),
        (lambda picture: encoded(picture)[:9000], "damaged"),
        (lambda picture: encoded(picture, icc_profile=P3)[:300], "damaged"),
        (lambda picture: encoded(picture, "PNG")[:90_000], "damaged"),
        (lambda picture: encoded(picture, "WEBP")[:5000], "damaged"),
        (lambda picture: encoded(picture, "AVIF")[:5000], "damaged"),
        (lambda picture: avif_coded_as(picture, 9, 16), "HDR"),
        (lambda picture: with_chunk(picture, b"cICP" + bytes([9, 16, 0, 1])), "HDR"),
        (with_hlg_profile, "HDR"),
        (marked_adobe_rgb, "Adobe RGB"),
    ],
)
def test_a_file_without_known_colours_names_the_cause(content, cause, page, clean):
    said = str(attempt(page, content(clean)))[:200]
    assert said.startswith("PictureError") and cause in said


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixel(options, page, clean):
    small = clean.reduce(4)
    whole = encoded(small, quality=90, comment=encoded(small.reduce(8)), **options)
    for lost in 1, 2:
        np.testing.assert_array_equal(read(page, whole[:-lost]), read(page, whole))
    for length in whole.rindex(b"\xff\xda"), whole.rindex(b"\xff", 0, -2), len(whole) - 20:
        assert "damaged" in attempt(page, whole[:length])
