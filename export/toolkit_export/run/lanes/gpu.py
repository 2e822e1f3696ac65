"""The `gpu` lane: LiteRT's GPU accelerator, on software Vulkan where there is no GPU."""

import os
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolkit_export.base.batches import Named
from toolkit_export.base.console import step
from toolkit_export.base.errors import UnavailableError
from toolkit_export.base.places import Places
from toolkit_export.bundle.verdict import Execution
from toolkit_export.formats import Driver, Target
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.kits import Kit
from toolkit_export.run.lanes.lane import Lane, Loaded
from toolkit_export.run.runners.host import RuntimeRefusal
from toolkit_export.run.runners.remote import Python, RemoteRunner, WorkerStopped

# Older releases of Mesa offer no adapter that LiteRT takes, and SwiftShader has no half precision.
_VULKAN = Kit("vulkan", platform.machine(), ("mesa-lavapipe>=26", "libvulkan-loader"))
_RUNNER = "tflite.run_compiled:GpuRunner"
_FLOAT32 = Driver(_RUNNER, {"arithmetic": "float32"}, accelerator="gpu")
_FLOAT16 = Driver(_RUNNER, {"arithmetic": "float16"}, accelerator="gpu", forces_half=True)
_ADAPTER = re.compile(r"Selected adapter: (?P<name>.+?), arch=.*adapterType=(?P<kind>.*)")
_REFUSED = re.compile(r"not supported by GPU delegate:\n(.+?run on the CPU)", re.DOTALL)


class GpuLane(Lane):
    name = "gpu"

    def drivers(self, target: Target) -> list[Driver]:
        return [_FLOAT32, _FLOAT16] if target == "tflite" else []

    def python(self) -> Python:
        if not _VULKAN.is_installed:
            return Python()
        icd = next(_VULKAN.folder.glob("share/vulkan/icd.d/lvp_icd*.json"))
        libraries = filter(None, [str(_VULKAN.folder / "lib"), os.environ.get("LD_LIBRARY_PATH")])
        # Added to the machine's own drivers, so that a real GPU is still found and preferred.
        return Python(
            variables={"VK_ADD_DRIVER_FILES": str(icd), "LD_LIBRARY_PATH": ":".join(libraries)}
        )

    def place(self, worker: RemoteRunner, driver: Driver) -> tuple[str, Execution]:
        """Only LiteRT's log tells which device it chose."""
        adapter = _ADAPTER.search(log := worker.log())
        if not adapter and "Created a Metal device" in log:  # Metal has no software renderer
            return f"Metal on {this_machine()}", "native"
        if not adapter:  # not known to be real, so never timed
            return "a GPU that LiteRT did not name", "emulated"
        if "Software" not in adapter["kind"]:
            return adapter["name"], "native"
        if sys.platform == "linux" and not _VULKAN.is_installed:
            raise _no_gpu()
        return adapter["name"], "emulated"

    @contextmanager
    def load(self, path: Path, driver: Driver) -> Iterator[Loaded]:
        try:
            with super().load(path, driver) as loaded:
                yield loaded
        except WorkerStopped as stop:
            if "No adapters found" in stop.log:
                raise _no_gpu() from None
            if refused := _REFUSED.search(stop.log):
                reasons = "; ".join(line.rstrip(".") for line in refused[1].splitlines())
                raise RuntimeRefusal(f"Not wholly delegated to the GPU. {reasons}") from None
            raise

    def locate(
        self, path: Path, driver: Driver, places: Places, case: Named, refusal: str = ""
    ) -> list[str]:
        # LiteRT has no build for some platforms.
        from toolkit_export.run.lanes.gpu_faults import Suspect

        def on_gpu(file: Path) -> Named:
            with self.load(file, driver) as loaded:
                return loaded.runner.run_one(case)

        with step(f"Finding the operator that fails on the {driver}"):
            suspect = Suspect(path, places, case, on_gpu)
            return suspect.refused(refusal) if refusal else suspect.miscomputed()

    def install(self) -> None:
        if sys.platform == "linux":  # elsewhere LiteRT uses the system's Metal or Direct3D
            _VULKAN.install()


def _no_gpu() -> UnavailableError:
    if sys.platform == "linux" and not _VULKAN.is_installed:
        return UnavailableError("This machine has no GPU for LiteRT. Run `toolkit setup gpu`.")
    return UnavailableError(
        "LiteRT finds no GPU. On Linux, `toolkit setup gpu` installs a software one; "
        f"if that is damaged, first delete {_VULKAN.folder}."
    )
