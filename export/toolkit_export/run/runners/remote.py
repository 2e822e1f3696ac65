"""A runner in another process, perhaps under another interpreter or an emulator."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from os import environ
from pathlib import Path
from typing import IO, Any

from toolkit_export.base.batches import Named
from toolkit_export.base.errors import UnavailableError
from toolkit_export.formats import Driver
from toolkit_export.formats.runner import Runner
from toolkit_export.run.runners.host import RuntimeRefusal
from toolkit_export.run.runners.worker import receive, send

# Only our own modules are taken from this installation. Its neighbours are built for another
# interpreter, which lacks what the package's __init__ imports.
_BOOTSTRAP = (
    "import sys, types; sys.modules['toolkit_export'] = package = types.ModuleType('package'); "
    "package.__path__ = sys.argv[1:]; from toolkit_export.run.runners.worker import serve; serve()"
)
_SETTINGS = {"OPENBLAS_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}


@dataclass(frozen=True)
class Python:
    """How to start an interpreter."""

    command: tuple[str | Path, ...] = (sys.executable, "-P")
    variables: dict[str, str] = field(default_factory=dict)


class WorkerStopped(RuntimeRefusal):
    def __init__(self, cause: str, log: str) -> None:
        self.cause = " ".join(cause.split())
        self.log = log
        super().__init__(f"The runtime stopped on this file: {self.cause}")


class RemoteRunner(Runner):
    """Times and memory are the worker's own readings, so the pipes are no part of them."""

    def __init__(
        self, process: subprocess.Popen[bytes], log: IO[bytes], driver: Driver, path: Path
    ) -> None:
        assert process.stdin and process.stdout
        self._process, self._requests, self._replies = process, process.stdin, process.stdout
        self._log = log
        try:
            request = {"runner": driver.import_path, "options": driver.options, "path": str(path)}
            self._send(request, {})
            self._idle_bytes = self._peak_bytes = int(self._receive()[0]["peak_bytes"])
        except WorkerStopped as stop:
            raise UnavailableError(f"The runtime does not start: {stop.cause}") from None
        loaded, _ = self._receive()
        self.runtime, self.arithmetic = loaded["runtime"], loaded["arithmetic"]
        self.load_ms: float = loaded["load_ms"]

    @property
    def added_bytes(self) -> int:
        """Peak memory beyond that of the interpreter with the runtime imported."""
        return self._peak_bytes - self._idle_bytes

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def run_one(self, case: Named) -> Named:
        return self.timed(case)[0]

    def timed(self, case: Named, repeats: int = 1) -> tuple[Named, list[float]]:
        self._send({"repeats": repeats}, case)
        reply, outputs = self._receive()
        self._peak_bytes = reply["peak_bytes"]
        return outputs, reply["milliseconds"]

    def _send(self, header: dict[str, Any], arrays: Named) -> None:
        with suppress(OSError):  # a dead worker is reported when its reply is missed
            send(self._requests, header, arrays)

    def _receive(self) -> tuple[dict[str, Any], Named]:
        try:
            reply, arrays = receive(self._replies)
        except EOFError:
            status, log = self._process.wait(), self.log()
            last_line = log.strip().rpartition("\n")[2]
            raise WorkerStopped(f"it crashed with status {status}. {last_line}", log) from None
        if "error" in reply:
            raise WorkerStopped(reply["error"], self.log())
        return reply, arrays


@contextmanager
def launch(python: Python, driver: Driver, path: Path) -> Iterator[RemoteRunner]:
    """Load `path` in a worker that lives as long as the block."""
    command = [*python.command, "-c", _BOOTSTRAP, Path(__file__).parents[2]]
    variables = {**environ, **_SETTINGS, **python.variables}
    with tempfile.TemporaryFile("a+b") as log:
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=variables
            )
        except OSError as error:
            raise UnavailableError(f"{command[0]} does not start: {error.strerror}.") from None
        try:
            yield RemoteRunner(process, log, driver, path)
        finally:
            process.kill()
            process.communicate()
