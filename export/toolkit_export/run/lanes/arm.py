"""The `arm-*` lanes: the makers' aarch64 wheels, natively on an ARM host and else under qemu."""

import platform
from dataclasses import dataclass
from importlib.metadata import version

from toolkit_export.bundle.verdict import Execution
from toolkit_export.formats import FORMATS, Driver, Target
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.kits import Kit, require_installed, require_linux
from toolkit_export.run.lanes.lane import Lane
from toolkit_export.run.runners.remote import Python, RemoteRunner

_QEMU = Kit("qemu", "x86_64", ("qemu-execve-aarch64>=10",))  # qemu 7 crashes on these wheels
_HALF_PRECISION = Driver(
    "tflite.run_compiled:HalfPrecisionCpuRunner", {"threads": 1}, forces_half=True
)


@dataclass(frozen=True)
class ArmLane(Lane):
    name: str
    cpu: str  # qemu's name for it
    has_half_precision: bool

    def drivers(self, target: Target) -> list[Driver]:
        if target == "tflite" and self.has_half_precision:
            return [FORMATS[target].cpu, _HALF_PRECISION]
        return [FORMATS[target].cpu] if FORMATS[target].portable else []

    def place(self, worker: RemoteRunner, driver: Driver) -> tuple[str, Execution]:
        return (this_machine(), "native") if _host_is_arm() else (f"{self.cpu} in qemu", "emulated")

    def install(self) -> None:
        if not _host_is_arm():
            require_linux(self.name)
            _QEMU.install()
            _arm_kit().install()

    def python(self) -> Python:
        if _host_is_arm():
            return Python()
        require_linux(self.name)
        arm = _arm_kit()
        require_installed(self.name, _QEMU, arm)
        qemu = _QEMU.folder / "bin" / "qemu-execve-aarch64"
        root = arm.folder / "aarch64-conda-linux-gnu" / "sysroot"
        return Python((qemu, "-cpu", self.cpu, "-L", root, arm.python, "-I"))


def _host_is_arm() -> bool:
    return platform.machine().lower() in ("aarch64", "arm64")


def _arm_kit() -> Kit:
    """The host's releases, under the host's Python: they may have wheels for no other."""
    runtimes = [each.runtime for each in FORMATS.values() if each.portable]
    wheels = tuple(f"{name}=={version(name)}" for name in (*runtimes, "numpy"))
    python = ".".join(platform.python_version_tuple()[:2])
    packages = f"python={python}", "libstdcxx", "sysroot_linux-aarch64>=2.34"
    return Kit("arm", "aarch64", packages, wheels)
