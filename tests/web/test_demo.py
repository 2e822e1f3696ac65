"""The shade finder, as its users meet it. TOOLKIT_TEST_SCREENS names a folder for screenshots."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
import requests
from playwright.sync_api import expect

import toolkit
from tests.photos.test_formats import encoded
from tests.web.conftest import png, text
from toolkit.photos.face import Face
from toolkit.shipping import demo
from toolkit.simulator.scenes import room
from toolkit_export.base.files import checksums
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.run.web.runtime import files_below

pytestmark = pytest.mark.web

SIZES = {"small": (320, 568), "phone": (390, 780), "desktop": (1280, 800)}
# A camera that shows whatever `film` is given, and freezes once the hint says `until`.
CANVAS_CAMERA = """
const canvas = document.createElement("canvas");
let picture, last;
window.film = async ([png, until]) => {
  picture = await createImageBitmap(new Blob([Uint8Array.fromBase64(png)]));
  last = until;
};
setInterval(() => {
  if (last && document.getElementById("hint").textContent.includes(last)) picture = undefined;
  if (!picture) return;
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d").drawImage(picture, 0, 0);
}, 200);
const devices = navigator.mediaDevices ?? {}; // a blank page has none
devices.getUserMedia = async () => (window.stream = canvas.captureStream());
"""
# Whatever the model's weights, a photo's answer is unsure.
UNSURE = """
window.Worker = class extends Worker {
  constructor(...given) {
    super(...given);
    this.addEventListener("message", ({ data }) => data.value && (data.value.uncertain = true));
  }
};
"""
EYES = """async (png) => {
  const skinTone = await (await import("./skintone/index.js")).SkinTone.load();
  const { eyes } = await skinTone.estimate(new Blob([Uint8Array.fromBase64(png)]));
  return [eyes.left, eyes.right].map(({ x, y }) => [x, y]);
}"""


@pytest.fixture(scope="module")
def wall():
    return room(320, 360, np.random.default_rng(0))


@pytest.fixture(scope="module")
def site(bundle, serve, tmp_path_factory):
    """What `--out` writes, served below a folder of a shop's."""
    out = tmp_path_factory.mktemp("demo") / "site"
    demo.write_site(demo.demo_site(bundle.folder), out)
    return serve(files_below(out, "shop/")) + "shop/index.html"


@contextmanager
def visit(browser, url, script="", **options):
    """Whatever a test does there, the page must not fail, or ask anything of another origin."""
    with browser.new_context(viewport={"width": 390, "height": 780}, **options) as context:
        context.add_init_script(script)
        page, sent, faults = context.new_page(), [], []
        context.on("request", lambda request: sent.append((request.method, request.url)))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said))
        page.goto(url)
        yield page
    assert not faults
    origin = re.match(r"http://[^/]+/", url)[0]
    assert [one for one in sent if one[0] != "GET" or not one[1].startswith(origin)] == []
    page.sent = [address for _, address in sent]


@pytest.fixture
def inspect(repository):
    """Hold the screen in view to axe-core's rules and to the window's width, in both schemes."""
    axe = (repository / "node_modules/axe-core/axe.min.js").read_text()
    folder = os.environ.get("TOOLKIT_TEST_SCREENS")

    def check(page, name):
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe)
        for size, (width, height) in SIZES.items():
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, (name, size)
            for scheme in "light", "dark":
                page.emulate_media(color_scheme=scheme)
                if size == "small":
                    broken = page.evaluate("axe.run({ preload: false })")["violations"]
                    assert [(rule["id"], rule["nodes"][0]["html"]) for rule in broken] == []
                if folder:
                    page.screenshot(
                        path=Path(folder, f"{name}-{size}-{scheme}.png"), full_page=True
                    )

    return check


def choose(page, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a photo").press("Enter")
    chooser.value.set_files({"name": "photo.png", "mimeType": "image/png", "buffer": content})


def film(page, pixels, until=None):
    page.evaluate("film", [text(png(pixels)), until])


def press(page, name):
    page.get_by_role("button", name=name).click()


def reaches(page, title):
    """The screen's heading has the focus, which makes a screen reader announce it."""
    expect(page.get_by_role("heading", name=title)).to_be_focused()


def get_colour(page, photo):
    choose(page, png(photo))
    reaches(page, "Your skin colour")


def names(page):
    return (
        page.get_by_role("list", name="Closest to your colour").locator(".name").all_text_contents()
    )


def lab(page):
    return np.float64(re.findall(r"-?\d+\.\d", page.text_content("#lab")))


def face_pixel(page, across, down):
    place = f"{across} * face.width, {down} * face.height"
    return page.evaluate(f"[...face.getContext('2d').getImageData({place}, 1, 1).data]")


def best(prediction, position=0):
    return [match.name for match in prediction.ranking(position).matches[:5]]


def assert_neighbours(page, ranking):
    trio = ranking.cooler, ranking.matches[0], ranking.warmer
    shown = page.get_by_role("list", name="Your shade").locator(".name").all_text_contents()
    assert shown == [match.name for match in trio if match]


def test_a_photo_gives_pythons_shades_by_keyboard_and_from_one_origin(
    chromium, site, clean, model, inspect
):
    with visit(chromium, site) as page:
        eyes = page.evaluate(EYES, text(png(clean)))
        expected = model.predict(np.asarray(clean), Face(*eyes))
        expect(page.get_by_text("accuracy on real photos is unmeasured")).to_be_visible()
        inspect(page, "start")
        get_colour(page, clean)
        np.testing.assert_allclose(lab(page), expected.lab, atol=0.1)
        assert names(page) == best(expected)
        assert page.locator("#offer").is_visible() == expected.uncertain
        assert not re.search(r"[Lab]\*|ΔE", page.inner_text("body"))
        assert page.locator("#face").bounding_box()["width"] >= 128
        assert (
            face_pixel(page, 0.5, 0.01)[3] == 255
        )  # the circle is whole, though the photo is close
        inspect(page, "result")

        page.keyboard.press("Tab")
        expect(page.get_by_role("slider")).to_be_focused()
        for key, position in ("End", 1), ("Home", -1):
            page.keyboard.press(key)
            assert names(page) == best(expected, position)
            np.testing.assert_allclose(lab(page), expected.ranking(position).lab, atol=0.1)
            assert_neighbours(page, expected.ranking(position))
        assert best(expected, 1) != best(expected, -1)
        spoken = page.get_by_role("slider").get_attribute("aria-valuetext")
        assert spoken == f"Deeper, 100%. Best shade: {names(page)[0]}"

        colours = [lab(page)]
        while page.evaluate("slider.value !== slider.max"):
            page.keyboard.press("ArrowRight")
            colours.append(lab(page))
        assert np.linalg.norm(np.diff(colours, axis=0), axis=1).max() < 1.2  # shades lie 3 apart

        page.keyboard.press("Tab")
        expect(page.get_by_role("button", name="Reset to the estimate")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_role("slider")).to_be_focused()
        assert names(page) == best(expected)

        page.get_by_text("All shades").press("Enter")
        everything = page.get_by_role("list", name="All shades")
        assert sorted(everything.locator(".name").all_inner_texts()) == sorted(model.shades.names)
        expect(everything.locator("[aria-current]")).to_have_text(best(expected)[0])
        inspect(page, "all-shades")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        reaches(page, "Find your shade")
    assert any(url.endswith(".wasm") for url in page.sent)  # so the worker's requests were seen


@pytest.fixture(scope="module")
def holding(clean):
    """A wide, dim picture, with a sheet where the mirrored preview marks its place."""
    scene = np.full((540, 960, 3), (70, 90, 130), np.uint8)
    scene[60:420, 420:740] = np.asarray(clean) * 0.55
    scene[130:340, 235:390] = (168, 163, 162)
    return scene


def test_an_unsure_answer_offers_paper_which_is_pointed_at_in_a_photo(
    chromium, site, holding, model, inspect
):
    def point(x, y):
        scale = (photo := page.get_by_role("img", name="Your photo")).bounding_box()["width"] / 960
        photo.click(position={"x": scale * x, "y": scale * y})

    expected = model.predict(holding, reference=(290, 200, 32, 32)).lab
    with visit(chromium, site, UNSURE) as page:
        get_colour(page, holding)
        first = lab(page)
        assert np.linalg.norm(first - expected) > 2
        inspect(page, "unsure")
        press(page, "Check with paper")
        reaches(page, "Check with white paper")
        inspect(page, "guide")
        press(page, "My photo shows paper")
        reaches(page, "Point at the paper")
        for place, advice in ((580, 240), "on your face"), ((235, 230), "not plain"):
            point(*place)
            press(page, "Use this spot")
            expect(page.locator("#spot-advice")).to_contain_text(advice)
        inspect(page, "pointing")
        for key in "ArrowRight", "ArrowRight", "ArrowUp", "Enter":
            page.get_by_role("slider", name="The square").press(key)
        reaches(page, "Your skin colour")
        assert np.linalg.norm(lab(page) - expected) < 1  # each finds its eyes
        assert page.locator("#offer").is_hidden()
        inspect(page, "with-paper")
        press(page, "Back to my first result")
        assert (lab(page) == first).all()


def test_the_camera_reads_paper_in_its_mark_once_told_to(
    chromium, site, clean, holding, model, inspect
):
    glaring = holding.copy()
    glaring[130:340, 235:390] = 255
    with visit(chromium, site, UNSURE + CANVAS_CAMERA) as page:
        hint = page.locator("#hint")
        choose(page, png(clean))
        press(page, "Check with paper")
        first = lab(page)
        film(page, holding)
        press(page, "Use the camera")
        expect(hint).to_contain_text("press the button")
        inspect(page, "camera-paper")
        assert page.evaluate("progress.value") == 0
        film(page, glaring)
        expect(hint).to_contain_text("The paper is too bright")
        press(page, "The paper is in the box")
        film(page, holding)
        reaches(page, "Your skin colour")
        expected = model.predict(holding, reference=(290, 200, 32, 32)).lab
        assert np.linalg.norm(lab(page) - expected) < 1.5
        page.go_back()
        expect(page.locator("#offer")).to_be_visible()
        assert (lab(page) == first).all()


def test_a_camera_gives_ranked_shades(launch, site, clean, model, tmp_path):
    frame = cv2.cvtColor(np.asarray(clean), cv2.COLOR_RGB2YUV_I420)
    header = f"YUV4MPEG2 W{clean.width} H{clean.height} F10:1 Ip A1:1 C420jpeg\n"
    (tmp_path / "film.y4m").write_bytes(header.encode() + 2 * (b"FRAME\n" + frame.tobytes()))
    fake = (
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={tmp_path}/film.y4m",
    )
    expected = model.predict(np.asarray(clean))
    with launch(*fake) as browser, visit(browser, site, permissions=["camera"]) as page:
        press(page, "Use the camera")
        reaches(page, "Your skin colour")
        assert np.linalg.norm(lab(page) - expected.lab) < 2  # video halves the colours' detail
        assert len(names(page)) == 5 and names(page)[0] in best(expected)


def test_the_camera_advises_until_the_answer_settles_and_then_goes_off(
    chromium, site, clean, wall, inspect
):
    def is_off():
        return page.evaluate("stream.getTracks().every((track) => track.readyState === 'ended')")

    with visit(chromium, site, CANVAS_CAMERA) as page:
        finish, hint = page.get_by_role("button", name="Finish now"), page.locator("#hint")
        film(page, wall)
        press(page, "Use the camera")
        expect(hint).to_have_text("Bring your face into the oval.")
        expect(finish).to_be_disabled()
        film(page, 0 * wall)
        expect(hint).to_contain_text("too dark")
        press(page, "Cancel")
        assert is_off()

        film(page, np.asarray(clean) // 5)
        press(page, "Use the camera")
        expect(hint).to_contain_text("too dark")
        inspect(page, "camera")
        assert not is_off()
        finish.click()
        expect(page.locator("#warnings")).to_contain_text("too dark")
        inspect(page, "advice")

        expect(page.locator("#face")).to_have_css("scale", "-1 1")  # as in the preview

        press(page, "Retake")
        press(page, "Use the camera")
        expect(hint).to_contain_text("too dark")
        film(page, clean)
        reaches(page, "Your skin colour")
        assert page.locator("#warnings").is_hidden() and is_off()


def test_a_stored_bundle_of_an_earlier_release_gets_todays_page(
    chromium, bundle, serve, clean, repository, tmp_path, monkeypatch
):
    shutil.unpack_archive(repository / "tests/fixtures/bundles-1.tar.xz", tmp_path, filter="data")
    stored = tmp_path / "0.1.0/skin"
    monkeypatch.setattr(demo, "_starter_bundle", lambda: bundle)  # which saves an export
    with visit(chromium, serve(demo.demo_site(stored)) + "index.html") as page:
        eyes = page.evaluate(EYES, text(png(clean)))
        expected = toolkit.load(stored).predict(np.asarray(clean), Face(*eyes))
        get_colour(page, clean)
        page.get_by_role("slider").press("Home")
        np.testing.assert_allclose(lab(page), expected.ranking(-1).lab, atol=0.15)
        assert names(page) == best(expected, -1)


def test_the_camera_reads_only_the_face_in_the_oval(chromium, site, clean, model):
    scene = room(960, 400, np.random.default_rng(0)).copy()
    scene[20:380, 320:640] = clean
    other = np.asarray(clean.resize((416, 468)))[34:434, 60:350] * (0.6, 0.5, 0.45)
    scene[:, :290] = other  # larger, and outside the preview
    expected = model.predict(scene[:, 330:630]).lab  # what a preview of 3:4 shows
    assert model.predict(scene).to_json()["eyes"][1][0] < 290
    aside = room(640, 800, np.random.default_rng(0)).copy()
    aside[440:, :320] = clean
    with visit(chromium, site, CANVAS_CAMERA) as page:
        film(page, aside)
        press(page, "Use the camera")
        expect(page.locator("#hint")).to_have_text("Bring your face into the oval.")
        film(page, scene)
        reaches(page, "Your skin colour")
        assert np.linalg.norm(lab(page) - expected) < 1.5
        assert page.locator("#warnings").is_hidden()


def test_a_frozen_camera_finishes_with_the_face_of_a_frame_that_counted(chromium, site, clean):
    with visit(chromium, site, CANVAS_CAMERA) as page:
        film(page, clean, until="Good")
        press(page, "Use the camera")
        expect(page.locator("#hint")).to_contain_text("stopped")
        film(page, np.asarray(clean) // 5, until="too dark")
        expect(page.locator("#hint")).to_contain_text("too dark")
        press(page, "Finish now")
        reaches(page, "Your skin colour")
        assert face_pixel(page, 0.34, 0.62)[0] > 255 // 5  # a cheek


def test_back_goes_to_the_screen_before(chromium, site, clean):
    with visit(chromium, site, CANVAS_CAMERA) as page:
        film(page, np.asarray(clean) // 5)
        press(page, "Use the camera")
        reaches(page, "Look at the camera")
        page.go_back()
        reaches(page, "Find your shade")
        assert page.evaluate("stream.getTracks()[0].readyState") == "ended"
        get_colour(page, clean)
        page.go_back()
        reaches(page, "Find your shade")
        get_colour(page, clean)
        press(page, "Start again")
        page.evaluate("history.back()")  # past the entry that "Start again" left
        page.wait_for_url("about:blank")


@pytest.mark.parametrize(
    ("tapped", "title", "beneath"),
    [
        ("Use the camera", "Look at the camera", "Cancel"),
        ("Start again", "Find your shade", "Use the camera"),
    ],
)
def test_a_double_tap_acts_once(chromium, site, clean, wall, tapped, title, beneath):
    with visit(chromium, site, CANVAS_CAMERA) as page:
        film(page, wall)
        if tapped == "Start again":
            get_colour(page, clean)
        page.get_by_role("button", name=tapped).click(trial=True)
        screen = page.context.new_cdp_session(page)
        screen.send("Animation.setPlaybackRate", {"playbackRate": 0})  # no time between the taps
        press(page, tapped)
        reaches(page, title)
        box = page.get_by_role("button", name=beneath).bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        assert page.get_by_role("heading", name=title).is_visible()


def test_scrolling_from_the_slider_keeps_the_colour(chromium, site, clean):
    with visit(chromium, site, has_touch=True, is_mobile=True) as page:
        get_colour(page, clean)
        slider, estimated = page.get_by_role("slider"), lab(page)
        slider.tap(trial=True)
        box, screen = slider.bounding_box(), page.context.new_cdp_session(page)
        for step in range(8):
            at = {"x": box["x"] + 40, "y": box["y"] + 20 - 20 * step}
            kind = "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [at]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_function("() => scrollY > 0")
        assert (lab(page) == estimated).all()
        slider.tap(position={"x": 40, "y": 20})
        expect(page.get_by_role("button", name="Reset to the estimate")).to_be_enabled()
        assert lab(page)[0] < estimated[0]


def test_a_missing_or_blocked_camera_is_explained(launch, chromium, site, inspect):
    if not [*Path("/dev").glob("video*")] and sys.platform == "linux":
        with visit(chromium, site, permissions=["camera"]) as page:
            press(page, "Use the camera")
            reaches(page, "No camera was found")
            inspect(page, "no-camera")
    flags = "--use-fake-device-for-media-stream", "--deny-permission-prompts"
    with launch(*flags) as browser, visit(browser, site) as page:
        press(page, "Use the camera")
        reaches(page, "The camera is blocked")
        inspect(page, "denied")


def test_bad_photos_are_explained_and_the_next_one_works(
    chromium, site, clean, wall, model, inspect
):
    with visit(chromium, site) as page:
        choose(page, b"Not a photo")
        reaches(page, "That file cannot be read")
        inspect(page, "unreadable")
        choose(page, png(wall))
        reaches(page, "No face was found")
        inspect(page, "no-face")
        choose(page, encoded(clean, "JPEG", quality=95)[:-2])  # without its end marker
        reaches(page, "Your skin colour")
        assert np.linalg.norm(lab(page) - model.predict(np.asarray(clean)).lab) < 1
        press(page, "Start again")
        choose(page, png(cv2.cvtColor(wall, cv2.COLOR_RGB2GRAY)))
        reaches(page, "No face was found")
        choose(page, png(np.hstack([clean, clean])))
        expect(page.get_by_text("There are several faces")).to_be_visible()


def test_a_slow_download_shows_and_a_failed_one_is_tried_again(chromium, site, clean, inspect):
    held = []
    with visit(chromium, site) as page:
        page.context.route("**/SkinTone.tflite", lambda route: held.append(route))
        with page.context.expect_event("request", lambda request: "SkinTone" in request.url):
            page.reload()
        choose(page, png(clean))
        reaches(page, "Getting ready")
        inspect(page, "loading")
        page.context.route("**/SkinTone.tflite", lambda route: route.abort())
        held.pop().abort()
        reaches(page, "did not load")
        inspect(page, "not-loaded")
        page.context.unroute_all(behavior="ignoreErrors")
        press(page, "Try again")
        reaches(page, "Your skin colour")


def test_a_stalled_download_or_a_lost_script_can_be_tried_again(chromium, site, clean, inspect):
    with visit(chromium, site) as page:
        page.context.route("**/result.js", lambda route: route.fulfill(status=503), times=1)
        page.reload()
        expect(page.get_by_role("button", name="Use the camera")).to_be_disabled()
        page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")
        inspect(page, "lost-script")
        page.context.route("**/*.wasm", lambda route: None, times=2)
        page.clock.install()
        with page.context.expect_event("request", lambda request: ".wasm" in request.url):
            page.get_by_role("link", name="Reload the page").click()
        choose(page, png(clean))
        reaches(page, "Getting ready")
        press(page, "Cancel")
        with page.context.expect_event("request", lambda request: ".wasm" in request.url):
            choose(page, png(clean))  # after Cancel, the download starts afresh
        reaches(page, "Getting ready")
        page.clock.fast_forward(10_000)
        reaches(page, "The download has stalled")
        inspect(page, "stalled")
        press(page, "Try again")
        reaches(page, "Your skin colour")
        assert page.evaluate("download.value") == pytest.approx(1, abs=0.01)


def test_the_command_serves_a_catalogue_whose_names_stay_text(
    bundle, chromium, clean, inspect, tmp_path
):
    awkward = ["<img src=x onerror=alert(1)>", "</script>'); ${0}\\", "Crème 象牙 🤎", "W" * 80]
    rows = [f"{name},#1{index}4080" for index, name in enumerate(awkward)]
    (tmp_path / "web.csv").write_text("\n".join(["name,hex", *rows]), "utf-8")
    options = "--shades", tmp_path / "web.csv", "--allow-web-colours", "--no-open"
    command = [sys.executable, "-m", "toolkit", "demo", bundle.folder, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", url)
            assert requests.get(url + "bundle.json").status_code == 404
            with visit(chromium, url) as page:
                choose(page, png(clean))
                expect(page.get_by_text("No shade in this range is close.")).to_contain_text("web")
                assert sorted(names(page)) == sorted(awkward)
                inspect(page, "nothing-close")
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_out_replaces_only_a_site_that_nobody_has_edited(bundle, cli, tmp_path):
    for _ in range(2):
        assert cli("demo", bundle.folder, "--out", tmp_path).code == 0
    assert not any(name.endswith((".npy", ".npz", "bundle.json")) for name in checksums(tmp_path))
    (tmp_path / "demo.css").write_text("body { color: teal }")
    before = checksums(tmp_path)
    outcome = cli("demo", bundle.folder, "--out", tmp_path)
    assert outcome.code == 2 and "left alone" in outcome.err and checksums(tmp_path) == before


def test_a_site_takes_nothing_that_export_did_not_write(bundle, tmp_path):
    copy = shutil.copytree(bundle.folder, tmp_path / "copy")
    (copy / "app/web/notes.txt").write_text("private")
    (copy / "app/web/NOTICE").unlink()
    (copy / "app/web/NOTICE").symlink_to(copy / "MODEL_CARD.md")
    lost = demo.demo_site(bundle.folder).keys() ^ demo.demo_site(copy).keys()
    assert lost == {"skintone/NOTICE"}


def test_without_a_bundle_the_starter_is_exported_once(bundle, cli, tmp_path, monkeypatch):
    exports = []

    def export_model(**options):
        exports.append(options["target"])
        return open_bundle(shutil.copytree(bundle.folder, options["out"]))

    monkeypatch.setattr(toolkit, "export_model", export_model)
    monkeypatch.setattr(demo, "cache_folder", lambda: tmp_path / "cache")
    for _ in range(2):
        assert cli("demo", "--out", tmp_path / "site").code == 0
    assert exports == ["tflite"] and "Cool 01" in (tmp_path / "site/settings.js").read_text()


def test_what_the_demo_lacks_is_named(bundle, cli, tmp_path, monkeypatch):
    copy = shutil.copytree(bundle.folder, tmp_path / "copy")
    shutil.rmtree(copy / "app/web")
    outcome = cli("demo", copy, "--out", tmp_path / "site")
    assert outcome.code == 2 and "--target tflite" in outcome.err
    monkeypatch.setenv("TOOLKIT_CACHE", str(tmp_path / "empty"))
    outcome = cli("demo", "--out", tmp_path / "site")
    assert outcome.code == 3 and "toolkit setup browser" in outcome.err
