"""The self-test's page: what it is served, what it sends back, and how it learns the end."""

import io
import json
import queue
import re
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.files import checksum
from toolkit_export.base.records import parse_record
from toolkit_export.bundle.verdict import Status, Verdict, worst_status
from toolkit_export.run.results import FORMAT, Results
from toolkit_export.run.runners.host import RuntimeRefusal
from toolkit_export.run.web.runtime import ENGINE, Files, files_below, with_runtime
from toolkit_export.run.web.server import LOOPBACK, Message, Site, serving

ANSWER = Path("The page's answer")  # what a message calls results that came in no file

_MOST_TEXT = 10_000  # bytes of an error's message
_ENDING = "ending.json"
_SECONDS_TO_TELL = 3  # a page whose request for the ending broke off asks again after one


@dataclass(frozen=True)
class Job:
    """A TFLite file, the cases to run it on, and what the results call the two."""

    path: Path
    inputs: Arrays
    model_id: str = ""
    inputs_sha256: str = ""


class Visit:
    """The page, the runtime and the jobs' files behind a new secret, and what pages say of them.

    Each load of the page names itself in its requests' query, since several phones may try.
    """

    def __init__(self, jobs: Sequence[Job], lane: str, most_bytes: int) -> None:
        self.percent: int | None = None  # how far the last page got, if any came
        self._answered_by: str | None = None
        self._ending: Future[bytes] = Future()
        files = _files(jobs, lane)
        self.site = Site(
            files,
            secrets.token_urlsafe(16),
            accepts=dict.fromkeys(("progress", "left", "refusal", "failure"), _MOST_TEXT)
            | {"results": most_bytes},
            awaited={_ENDING: self._ending},
            announced=("index.html", _ENDING),
            missing={"index.html": files["page/finished.html"], "page.css": files["page/page.css"]},
        )

    def await_results(
        self,
        patience: float,
        hear: Callable[[str, str], None],
        watch: Callable[[], None] = lambda: None,
    ) -> Results:
        """Wait until pages have been silent for `patience` seconds.

        `hear` is given each other message's kind and text. It and `watch` may raise meanwhile.
        """
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            try:
                kind, body, page = self.site.messages.get(timeout=0.2)
            except queue.Empty:
                watch()
                continue
            if kind == "results":
                self._answered_by = page
                return parse_record(body, ANSWER, Results, FORMAT)
            text = body.decode(errors="replace")
            if kind == "refusal":
                self._answered_by = page
                self._end("not run", [text])
                raise RuntimeRefusal(text)
            if kind == "index.html":
                self.percent = 0
            elif kind == "progress" and re.fullmatch("[0-9]{1,3}", text):
                self.percent = int(text)
            hear(kind, text)
            deadline = time.monotonic() + patience
        raise TimeoutError

    def tell(self, verdicts: Sequence[Verdict]) -> None:
        """For a small screen: each fault once, and of each verdict the first figure that failed."""
        reasons = [fault for verdict in verdicts for fault in verdict.faults]
        for verdict in verdicts:
            failed = [finding for finding in verdict.findings if not finding.passed]
            reasons += [f"{verdict.model} {finding}".lstrip() for finding in failed[:1]]
            reasons += filter(None, [verdict.why_not_run])
        self._end(worst_status(verdicts), [*dict.fromkeys(reasons)])

    def _end(self, status: Status | None = None, reasons: Sequence[str] = ()) -> None:
        """Tell every open page that the check is over, and the one that answered its verdict."""
        if self._ending.done():
            return
        ending = {"page": self._answered_by, "status": status, "reasons": reasons}
        self._ending.set_result(json.dumps(ending).encode())
        delivery = Message(_ENDING, b"", self._answered_by or "")
        deadline = time.monotonic() + _SECONDS_TO_TELL
        while status and time.monotonic() < deadline:
            with suppress(queue.Empty):
                if self.site.messages.get(timeout=0.2) == delivery:
                    return

    @contextmanager
    def served(self, address: str = LOOPBACK, port: int = 0) -> Iterator[str]:
        """Yields the link."""
        with serving(self.site, address, port) as url:
            try:
                yield url
            finally:
                self._end()


def _files(jobs: Sequence[Job], lane: str) -> Files:
    files = files_below(Path(__file__).parent / "page", "page/") | files_below(ENGINE, "engine/")
    files = with_runtime(files, "engine")
    files["index.html"] = files.pop("page/index.html")  # at the top, for a short link
    listed = []
    for number, job in enumerate(jobs):
        cases = {name: f"{number}/{name}.npy" for name in job.inputs}
        files |= {path: _npy(job.inputs[name]) for name, path in cases.items()}
        files[url := f"{number}/model.tflite"] = job.path
        # Over plain HTTP a browser has no SHA-256, so the page repeats these.
        checksums = {"model": checksum(job.path), "inputs": job.inputs_sha256}
        names = {"id": job.model_id, "name": job.path.stem}
        listed.append(names | {"url": url, "cases": cases, "checksums": checksums})
    files["jobs.json"] = json.dumps({"lane": lane, "jobs": listed}).encode()
    return files


def _npy(values: Array) -> bytes:
    file, kind = io.BytesIO(), values.dtype if values.dtype in (np.uint8, np.int32) else "<f4"
    np.save(file, np.ascontiguousarray(values, kind))
    return file.getvalue()
