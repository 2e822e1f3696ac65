"""A page in any of the lanes' browsers, started as a lane starts it, that runs a test's scripts."""

import json
import queue
import time
from concurrent.futures import Future
from contextlib import contextmanager

import colour

from tests.photos.conftest import icc_profile
from toolkit_export.run.lanes.browser import Chromium, Firefox, WebKit
from toolkit_export.run.web.runtime import content_of
from toolkit_export.run.web.server import Site, serving

# Each script is a module of its own, because the site's policy forbids `eval`.
DRIVER = b"""
for (let step = 0; ; step++) {
  const [script, argument] = (await import(`./step-${step}.js`)).default;
  const reply = await (async () => ({ value: await script(argument) }))()
    .catch((error) => ({ error: `${error} ${error.stack}` }));
  await fetch("reply", { method: "POST", body: JSON.stringify(reply) });
}
"""


class FirefoxOnAWideMonitor(Firefox):
    """Mode 2, the default, converts tagged photos to the monitor's profile. Mode 1 converts all."""

    def __init__(self, mode=2):
        self.mode = mode

    def start(self, launch, url):
        monitor = launch.folder / "monitor.icc"
        monitor.write_bytes(icc_profile(colour.RGB_COLOURSPACES["Display P3"]))
        self.preferences = Firefox.preferences | {
            "gfx.color_management.display_profile": str(monitor),
            "gfx.color_management.mode": self.mode,
        }
        super().start(launch, url)


BROWSERS = {
    "chromium": Chromium(),
    "firefox": Firefox(),
    "firefox-p3": FirefoxOnAWideMonitor(),
    "webkit": WebKit(),
}


class Tab:
    def __init__(self, site, watch):
        self.site, self.watch, self.steps = site, watch, iter(site.awaited.values())

    def evaluate(self, function, argument=None):
        next(self.steps).set_result(f"export default [{function}, {json.dumps(argument)}]".encode())
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            try:
                reply = json.loads(self.site.messages.get(timeout=0.2).body)
            except queue.Empty:
                self.watch()
                continue
            assert "error" not in reply, reply["error"]
            return reply.get("value")
        raise TimeoutError(function)


@contextmanager
def tab(browser, files):
    """Open the site's `index.html`, or else an empty page."""
    page = content_of(files.get("index.html", b"<!doctype html>"))
    page += b'<script type="module" src="driver.js"></script>'
    steps = {f"step-{number}.js": Future() for number in range(500)}
    files = files | {"index.html": page, "driver.js": DRIVER}
    site = Site(files, accepts={"reply": 10**8}, awaited=steps)
    browser.require_installed()
    with serving(site) as url, browser.showing(url) as watch:
        yield Tab(site, watch)
    for step in steps.values():
        step.cancel()
