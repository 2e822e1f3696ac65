"""The `browser`, `firefox` and `webkit` lanes: LiteRT's web runtime, in a page on this machine."""

from pathlib import Path
from typing import NoReturn

from toolkit_export.base.batches import Arrays
from toolkit_export.base.console import step
from toolkit_export.base.errors import UnavailableError
from toolkit_export.base.records import MOST_BYTES
from toolkit_export.formats import Driver
from toolkit_export.run.lanes.browser import Browser
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.lane import Lane
from toolkit_export.run.results import Run
from toolkit_export.run.web import runtime
from toolkit_export.run.web.visit import Job, Visit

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
    def __init__(self, browser: Browser) -> None:
        self.name, self.browser = browser.lane, browser

    @property
    def is_part_of_all(self) -> bool:
        """Only once it is set up: a browser is large, and many apps never meet one."""
        return runtime.is_installed() and self.browser.is_installed

    def run(self, path: Path, driver: Driver, inputs: Arrays) -> Run:
        self.browser.require_installed()
        visit = Visit([Job(path, inputs)], self.name, MOST_BYTES)
        with (
            step(f"Running {path.name} on {self.name}"),
            visit.served() as url,
            self.browser.showing(url) as watch,
        ):
            try:
                (run,) = visit.await_results(_PATIENCE, _give_up_on_failure, watch).runs
            except TimeoutError:
                raise UnavailableError(
                    f"The browser made no progress for {_PATIENCE} seconds. {self.browser.remedy}"
                ) from None
        browser = run.device.rpartition(", ")[2]
        return run.model_copy(update={"device": f"{this_machine()}, {browser}"})

    def install(self) -> None:
        self.browser.install()
        super().install()


def _give_up_on_failure(kind: str, text: str) -> None:
    if kind == "failure":
        raise UnavailableError(f"The self-test stopped. {text}")
