"""The self-test's page: what it is served, and waiting for what it sends back."""

import io
import json
import queue
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.errors import UnavailableError
from toolkit_export.base.files import checksum
from toolkit_export.base.records import parse_record
from toolkit_export.run.results import FORMAT, Results
from toolkit_export.run.runners.host import RuntimeRefusal
from toolkit_export.run.web.runtime import ENGINE, files_below, with_runtime
from toolkit_export.run.web.server import Site

ANSWER = Path("The page's answer")  # what a message calls results that came in no file

_MOST_TEXT = 10_000  # bytes of an error's message


@dataclass(frozen=True)
class Job:
    """A TFLite file, the cases to run it on, and what the results call the two."""

    path: Path
    inputs: Arrays
    model_id: str = ""
    inputs_sha256: str = ""


def self_test_site(jobs: Sequence[Job], lane: str, most_bytes: int) -> Site:
    """The page, the runtime, and the jobs' files, behind a new secret."""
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
    accepts = {"progress": 0, "results": most_bytes, "refusal": _MOST_TEXT, "failure": _MOST_TEXT}
    return Site(files, secrets.token_urlsafe(16), accepts)


def await_results(site: Site, patience: float, watch: Callable[[], None] = lambda: None) -> Results:
    """Wait until the page has been silent for `patience` seconds. `watch` may raise meanwhile."""
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        try:
            kind, body = site.messages.get(timeout=0.2)
        except queue.Empty:
            watch()
            continue
        if kind == "results":
            return parse_record(body, ANSWER, Results, FORMAT)
        if kind == "refusal":
            raise RuntimeRefusal(body.decode(errors="replace"))
        if kind == "failure":
            raise UnavailableError(f"The self-test stopped. {body.decode(errors='replace')}")
        deadline = time.monotonic() + patience
    raise TimeoutError


def _npy(values: Array) -> bytes:
    file, kind = io.BytesIO(), values.dtype if values.dtype in (np.uint8, np.int32) else "<f4"
    np.save(file, np.ascontiguousarray(values, kind))
    return file.getvalue()
