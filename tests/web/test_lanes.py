"""The browsers' lanes, and the `phone` lane with Chromium as the phone, on loopback."""

import http.client
import json
import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
import requests
from playwright.sync_api import expect

import toolkit
from toolkit_export.base.errors import InputError
from toolkit_export.check.reports.layout import circumstances
from toolkit_export.run.lanes import phone
from toolkit_export.run.lanes.choices import LANES, lanes_named
from toolkit_export.run.runners.host import RuntimeRefusal
from toolkit_export.run.web import server
from toolkit_export.run.web.runtime import ENGINE

pytestmark = pytest.mark.web

ANDROID = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 Chrome/140.0.0.0 Mobile Safari/537.36"
)
COARSE_CLOCK = """
const now = performance.now.bind(performance);
performance.now = () => Math.floor(now());
"""


@pytest.mark.parametrize(
    ("lane", "name"), [("browser", "Chrome"), ("firefox", "Firefox"), ("webkit", "WebKitGTK")]
)
def test_the_starter_passes_in_a_browser(lane, name, bundle, cli):
    outcome = cli("check", bundle.folder, "--on", lane, "--max-latency-ms", 60_000, "--json")
    assert outcome.code == 0, outcome
    report = json.loads(outcome.out)
    cases = {name: len(model.inputs()["image"]) for name, model in bundle.models.items()}
    assert {verdict["model"]: verdict["cases"] for verdict in report["parity"]} == cases
    assert all(verdict["median_ms"] > 0 for verdict in report["latency"])
    assert all(name in verdict["setting"]["device"] for verdict in report["parity"])


def test_bench_times_each_model_in_a_browser(bundle, cli):
    rows = json.loads(cli("bench", bundle.folder, "--on", "browser", "--json").out)
    assert [row["model"] for row in rows] == [*bundle.models]
    assert all(0 < row["median_ms"] <= row["p95_ms"] for row in rows)


def test_a_file_that_the_runtime_cannot_open_is_a_refusal(bundle, tmp_path):
    (tmp_path / "cut.tflite").write_bytes(bundle.model_path("tflite").read_bytes()[:5000])
    lane = LANES["browser"]
    with pytest.raises(RuntimeRefusal, match="LiteRT could not run the model"):
        lane.run(tmp_path / "cut.tflite", *lane.drivers("tflite"), bundle.inputs())


@pytest.mark.parametrize(
    ("program", "words"), [("no-such-browser", "needs Chromium"), ("false", "ended with code 1")]
)
def test_without_a_working_browser_the_lane_is_not_run(program, words, bundle, cli, monkeypatch):
    monkeypatch.setenv("TOOLKIT_BROWSER", program)
    outcome = cli("check", bundle.folder, "--on", "browser")
    assert outcome.code == 3 and words in " ".join(outcome.out.split())


def test_all_has_a_browser_once_it_is_set_up_and_never_the_phone(monkeypatch, tmp_path):
    def named():
        return {lane.name for lane in lanes_named(["all"])}

    assert LANES.keys() - named() == {"phone"}
    for setting, more in ("TOOLKIT_BROWSER", ()), ("TOOLKIT_CACHE", ("firefox", "webkit")):
        with monkeypatch.context() as patch:
            patch.setenv(setting, str(tmp_path))
            assert LANES.keys() - named() == {"browser", "phone", *more}


@pytest.mark.parametrize("lane", ["firefox", "webkit"])
def test_a_browser_that_is_not_set_up_is_not_run(lane, bundle, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("TOOLKIT_CACHE", str(tmp_path))
    outcome = cli("check", bundle.folder, "--on", lane)
    assert outcome.code == 3 and f"`toolkit setup {lane}`" in outcome.out


@pytest.fixture
def terminal(monkeypatch):
    """Wait for the next line with these words that the phone's check prints."""
    lines = SimpleQueue()
    monkeypatch.setattr(phone, "say", lines.put)
    return lambda words: next(s for s in iter(lambda: lines.get(timeout=60), None) if words in s)


@pytest.fixture
def waiting(bundle, terminal):
    """Start the phone's check, and give its link and its future report."""

    @contextmanager
    def start(**options):
        options = {"on": ["phone"], "listen": "127.0.0.1", "wait": 60} | options
        with ThreadPoolExecutor() as pool:
            report = pool.submit(toolkit.check, bundle.folder, **options)
            yield terminal("scan the code").split()[-1], report

    return start


@pytest.fixture(scope="module")
def phones(launch):
    with launch("--host-resolver-rules=MAP phone.test 127.0.0.1, MAP * ~NOTFOUND") as browser:
        yield browser


@pytest.fixture
def on_a_phone(phones, monkeypatch):
    """Open a link, with `script` ahead of the worker's code, and a clock as coarse as Safari's.

    Under another name loopback is no secure context, just as an address in a network is none.
    `routes` take the place of the network for some paths, until `page.unroute_all()`.
    """
    monkeypatch.setattr(server, "_ALIASES", ("phone.test",))

    @contextmanager
    def open_link(link, script="", routes=None):
        code = COARSE_CLOCK + script + (ENGINE / "download.js").read_text()
        with phones.new_page(user_agent=ANDROID, viewport={"width": 360, "height": 640}) as page:
            page.context.route(
                "**/engine/download.js",
                lambda route: route.fulfill(body=code, content_type="text/javascript"),
            )
            for path, handler in (routes or {}).items():
                page.route(f"**/{path}", handler)
            page.goto(link.replace("127.0.0.1", "phone.test"))
            assert page.evaluate("[isSecureContext, 'subtle' in crypto]") == [False, False]
            yield page

    return open_link


def shows(page, title, *words):
    """TOOLKIT_TEST_SCREENS names a folder for screenshots."""
    expect(page.get_by_role("heading")).to_have_text(title)
    for each in words:
        expect(page.locator("#status")).to_contain_text(each)
    for width, scheme in (1280, "dark"), (360, "light"):
        page.set_viewport_size({"width": width, "height": 640})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("TOOLKIT_TEST_SCREENS"):
            name = "-".join(re.findall(r"\w+", " ".join([str(width), title, *words[:1]])))
            page.screenshot(path=f"{folder}/check-{name}.png", full_page=True)


def drop(route):
    route.abort("connectionreset")


def stall(route):
    """Never answers."""


def is_listening(link):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", urlsplit(link).port)) == 0


def test_a_phone_passes_both_gates_and_then_nothing_listens(waiting, on_a_phone, bundle):
    with waiting(max_latency_ms=60_000) as (link, future), on_a_phone(link) as page:
        shows(page, "Passed")
        expect(page.get_by_role("row")).to_have_count(len(bundle.models))
        report = future.result()
    assert report.status == "passed" and len(report.verdicts) == len(bundle.models)
    assert {(v.lane, v.setting.execution) for v in report.verdicts} == {("phone", "device")}
    assert all(verdict.median_ms > 0 for verdict in report.latency)
    assert re.search(
        "phone: Android, .*Chrome 140.*not Core ML or the Android library",
        "\n".join(circumstances(report)),
    )
    assert not is_listening(link)


def test_a_phone_whose_canvas_alters_pixels_fails(waiting, on_a_phone):
    tint = """
    const canvas = OffscreenCanvasRenderingContext2D.prototype, read = canvas.getImageData;
    canvas.getImageData = function (...region) {
      const image = read.apply(this, region);
      for (let i = 0; i < image.data.length; i += 4) image.data[i] += 12;
      return image;
    };
    """
    with waiting() as (link, future), on_a_phone(link, tint) as page:
        shows(page, "Failed", "SkinTone lab: ")
    assert future.result().exit_code == 1


def test_a_phone_that_brightens_photo_files_fails_though_its_answers_are_right(waiting, on_a_phone):
    brightening = """
    const decode = createImageBitmap;
    globalThis.createImageBitmap = async (source) => {
      const bitmap = await decode(source);
      if (!(source instanceof Blob)) return bitmap;
      const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
      context.filter = "brightness(1.05)";
      context.drawImage(bitmap, 0, 0);
      return decode(context.canvas);
    };
    """
    with waiting() as (link, future), on_a_phone(link, brightening) as page:
        shows(page, "Failed", "a JPEG in Display P3 with a gain map")
    assert future.result().exit_code == 1
    assert all(f.passed for verdict in future.result().verdicts for f in verdict.findings)


def test_a_slow_phone_is_shown_why_it_failed_and_a_second_one_that_it_came_late(
    waiting, on_a_phone
):
    with (
        waiting(max_latency_ms=0.0001) as (link, future),
        on_a_phone(link, routes={"jobs.json": stall}) as late,
    ):
        shows(late, "Running")
        with on_a_phone(link.rstrip("/")) as page:
            shows(page, "Failed", "SkinTone latency: median in ms is", "limit 0.0001")
        assert future.result().exit_code == 1
        shows(late, "This check has finished", "Another device answered first")


def test_an_old_link_to_the_same_port_says_that_its_check_has_finished(waiting, on_a_phone):
    with waiting(wait=0.2) as (old, _):
        pass
    with waiting(listen=urlsplit(old).netloc) as (link, future), on_a_phone(old) as page:
        shows(page, "This check has finished", "Scan the newest code")
        assert not future.done()
        requests.post(link + "refusal", "This ends the newer check.")


def test_after_each_mishap_both_screens_say_what_happened_and_a_reload_goes_on(
    waiting, on_a_phone, terminal
):
    def reload_with(handler, *paths):
        page.unroute_all(behavior="ignoreErrors")
        for path in paths:
            page.route(f"**/{path}", handler)
        page.get_by_role("link", name="Reload").click()

    with waiting() as (link, future), on_a_phone(link, routes={"page.js": drop}) as page:
        shows(page, "Not started yet", "script did not load")

        reload_with(lambda route: route.fulfill(status=503), "client.js")
        shows(page, "The check stopped", "engine/client.js")
        assert "engine/client.js" in terminal("The phone stopped at 0%")

        reload_with(drop, "1/model.tflite")
        shows(page, "The check stopped", "1/model.tflite could not be loaded")
        line = terminal("1/model.tflite could not be loaded")
        assert re.match(r"The phone stopped at \d+%.*reload", line) and link[-9:] not in line

        reload_with(drop, "jobs.json", "failure?*")
        shows(page, "The computer does not answer")

        page.clock.install()
        reload_with(stall, "1/model.tflite")
        expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
        page.clock.fast_forward(30_000)
        shows(page, "Still waiting")

        address = page.url
        page.unroute_all(behavior="ignoreErrors")
        page.goto("about:blank")
        assert "The link still works" in terminal("The phone left the page at ")
        page.goto(address)
        shows(page, "Passed")
    assert future.result().exit_code == 0


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ({}, "fell silent at 0%"),
        ({"progress": "30"}, "fell silent at 30%"),
        ({"progress": "30", "left": ""}, "left the page at 30%"),
    ],
)
def test_a_phone_that_came_and_went_is_not_taken_for_a_firewall(messages, words, waiting, terminal):
    with waiting(wait=2) as (link, future):
        requests.get(link)
        terminal("has opened the link")
        for path, body in messages.items():
            requests.post(link + path, body)
        assert requests.get(link + "ending.json").json()["status"] is None
    why = future.result().verdicts[0].why_not_run
    assert future.result().exit_code == 3 and words in why and "firewall" not in why


def test_a_phone_that_cannot_start_the_runtime_says_so_on_both_screens(waiting, on_a_phone):
    broken = "WebAssembly.instantiate = WebAssembly.instantiateStreaming = () => { throw 'old' };"
    with waiting(wait=8) as (link, future), on_a_phone(link, broken) as page:
        expect(page.get_by_role("status")).to_contain_text("did not start")
        shows(page, "This check has finished", "no verdict")
    assert future.result().exit_code == 3
    assert "did not start" in future.result().verdicts[0].why_not_run


def test_a_model_that_the_phone_refuses_ends_the_check(waiting, on_a_phone):
    routes = {"0/model.tflite": lambda route: route.fulfill(body=b"no model")}
    with waiting() as (link, future), on_a_phone(link, routes=routes) as page:
        shows(page, "Incomplete", "LiteRT could not run the model")
    assert future.result().exit_code == 3


def test_the_link_opens_the_page_models_and_cases_and_nothing_else(waiting, bundle):
    with waiting() as (link, future):
        (job, *_) = requests.get(link + "jobs.json").json()["jobs"]
        assert requests.get(link + job["url"]).content == bundle.model_path("tflite").read_bytes()
        for path in "bundle.json", "verify/expected.npz", "MODEL_CARD.md":
            assert requests.get(link + path).status_code == 404
        large = http.client.HTTPConnection(urlsplit(link).netloc)
        large.request("POST", f"{urlsplit(link).path}results", None, {"Content-Length": "2000000"})
        assert large.getresponse().status == 413
        assert not future.done()
        requests.post(link + "results", b'{"format": 2}')
        with pytest.raises(InputError, match="The page's answer is damaged"):
            future.result()


def test_with_no_phone_the_check_exits_3_and_each_code_is_a_new_link(bundle, cli):
    links = set()
    for _ in range(2):
        outcome = cli("check", bundle.folder, "--on", "phone", "--listen=127.0.0.1", "--wait=0.2")
        assert outcome.code == 3 and "No phone answered for 0.2 seconds" in outcome.out
        link = re.search(r"http://\S+", outcome.err)[0]
        assert read_code(outcome.err) == link and not is_listening(link)
        links.add(urlsplit(link).path)
    assert len(links) == 2


def read_code(text):
    """The text in the blocks on a terminal.

    OpenCV is told the corners, because its own search for them misses one sound code in ten.
    """
    lines = [line for line in text.splitlines() if "█" in line]
    light = [[c in blocks for c in line] for line in lines for blocks in ("█▀", "█▄")]
    picture = np.kron(np.uint8(light), np.uint8([[255] * 8] * 8))
    dark = np.argwhere(picture == 0)
    (top, left), (bottom, right) = dark.min(0), dark.max(0)
    corners = np.float32([[[left, top], [right, top], [right, bottom], [left, bottom]]])
    return cv2.QRCodeDetector().decode(picture, corners)[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--cases", 3], "never your photos"),
        (["--listen", "127.0.0.1:http"], "give the IPv4 address"),
        (["--wait", 0], "above 0"),
    ],
)
def test_bad_options_for_a_phone_are_refused(options, words, bundle, cli):
    outcome = cli("check", bundle.folder, "--on", "phone", "--listen", "127.0.0.1", *options)
    assert outcome.code == 2 and words in outcome.err
