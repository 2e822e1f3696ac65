"""The `browser` lane: LiteRT's web runtime, in a headless Chromium of this machine."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from toolkit_export.base.batches import Arrays
from toolkit_export.base.console import say, step
from toolkit_export.base.errors import UnavailableError
from toolkit_export.base.records import MOST_BYTES
from toolkit_export.formats import Driver
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.lane import Lane
from toolkit_export.run.results import Run
from toolkit_export.run.web import runtime
from toolkit_export.run.web.server import LOOPBACK, serving
from toolkit_export.run.web.visit import Job, await_results, self_test_site

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
# The browser reaches nothing but the lane's own server.
OFFLINE_FLAGS = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-proxy-server", "--no-first-run", "--disable-gpu"),
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
)
_NO_CHROMIUM = (
    "The browser lane needs Chromium, Chrome or Edge. Install one, or give its path in "
    "TOOLKIT_BROWSER."
)
_PATIENCE = 120  # seconds without a finished case


class PageLane(Lane):
    """A page runs a file's cases from first to last, so no loaded file is ever at hand."""

    def load(self, path: Path, driver: Driver) -> NoReturn:
        raise UnavailableError(
            f"The {self.name} lane is timed by its check. "
            f"Run `toolkit check --on {self.name} --max-latency-ms MS`."
        )

    def install(self) -> None:
        runtime.install()


class BrowserLane(PageLane):
    name = "browser"

    @property
    def is_part_of_all(self) -> bool:
        """Only once it is set up, since the toolkit cannot install a browser."""
        return runtime.is_installed() and find_chromium() is not None

    def run(self, path: Path, driver: Driver, inputs: Arrays) -> Run:
        site = self_test_site([Job(path, inputs)], self.name, MOST_BYTES)
        with step(f"Running {path.name} in a browser"), serving(site) as url, _opened(url) as watch:
            try:
                (run,) = await_results(site, _PATIENCE, watch).runs
            except TimeoutError:
                raise UnavailableError(
                    f"The browser made no progress for {_PATIENCE} seconds. Check that it starts, "
                    "or name another in TOOLKIT_BROWSER."
                ) from None
        browser = run.device.rpartition(", ")[2]
        return run.model_copy(update={"device": f"{this_machine()}, {browser}"})

    def install(self) -> None:
        super().install()
        if not find_chromium():
            say(f"{_NO_CHROMIUM} The demo and the phone lane need none.")


def find_chromium() -> str | None:
    chosen = os.environ.get("TOOLKIT_BROWSER")
    return next(filter(None, map(shutil.which, [chosen] if chosen else _PROGRAMS)), None)


@contextmanager
def _opened(url: str) -> Iterator[Callable[[], None]]:
    """Open the page with an empty profile. Yields a check that raises if the browser has ended."""
    if not (program := find_chromium()):
        raise UnavailableError(_NO_CHROMIUM)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        tempfile.TemporaryFile() as log,
    ):
        # A command line is public, and the link opens the user's cases, so it goes by a file.
        start = Path(profile, "start.html")
        start.write_text(f'<meta http-equiv="refresh" content="0; url={url}">', encoding="utf-8")
        flags = ["--headless", f"--user-data-dir={profile}", *OFFLINE_FLAGS]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # as root, Chromium does not start otherwise
        command = [program, *flags, start.as_uri()]
        browser = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

        def watch() -> None:
            if browser.poll() is not None:
                log.seek(0)
                ending = " ".join(log.read().decode(errors="replace").splitlines()[-3:])
                raise UnavailableError(
                    f"{program} ended with code {browser.returncode} before the page had run. "
                    f"{ending} Check that it starts, or name another in TOOLKIT_BROWSER."
                )

        try:
            yield watch
        finally:
            browser.terminate()
            try:
                browser.wait(10)
            except subprocess.TimeoutExpired:
                browser.kill()
