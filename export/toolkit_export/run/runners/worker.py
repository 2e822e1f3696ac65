"""Serves one runner over pipes, under any interpreter that has numpy and the runtime.

Cases travel through the pipes and never touch the disk: they may be somebody's face.
"""

import io
import json
import os
import pkgutil
import sys
import time
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np

from toolkit_export.base.batches import Named
from toolkit_export.formats.runner import Runner


def send(pipe: IO[bytes], header: dict[str, Any], arrays: Named) -> None:
    """One message: a line of JSON, then the arrays that it names, as `.npy`."""
    body = io.BytesIO()
    for values in arrays.values():
        np.save(body, values)
    line = json.dumps(header | {"arrays": [*arrays], "bytes": body.tell()})
    pipe.write(line.encode() + b"\n" + body.getvalue())
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[dict[str, Any], Named]:
    line = pipe.readline()
    if not line:
        raise EOFError
    header = json.loads(line)
    body = io.BytesIO(pipe.read(header["bytes"]))
    return header, {name: np.load(body) for name in header["arrays"]}


def serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a runtime prints belongs in the log, not among the replies
    try:
        _answer(requests, replies)
    except Exception as error:  # each runtime has exception types of its own
        send(replies, {"error": str(error)}, {})


def _answer(requests: IO[bytes], replies: IO[bytes]) -> NoReturn:
    request, _ = receive(requests)
    kind = pkgutil.resolve_name(request["runner"])
    send(replies, {"peak_bytes": _peak_bytes()}, {})

    start = time.perf_counter()
    runner: Runner = kind(Path(request["path"]), **request["options"])
    load_ms = 1000 * (time.perf_counter() - start)
    send(
        replies,
        {"runtime": runner.runtime, "arithmetic": runner.arithmetic, "load_ms": load_ms},
        {},
    )

    while True:  # until the other end closes the pipe
        request, case = receive(requests)
        outputs, milliseconds = runner.timed(case, request["repeats"])
        send(replies, {"milliseconds": milliseconds, "peak_bytes": _peak_bytes()}, outputs)


def _peak_bytes() -> int:
    """The most memory that this process has held so far."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    elif sys.platform == "darwin":  # noqa: RET505 (mypy skips only whole branches)
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    else:  # Linux starts ru_maxrss at the parent's size
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
