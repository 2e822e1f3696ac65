"""Programs and wheels that lanes need, installed into the user's cache without root."""

import hashlib
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from toolkit_export.base.console import step
from toolkit_export.base.errors import UnavailableError
from toolkit_export.base.files import cache_folder

_NEWEST_GLIBC = 34


@dataclass(frozen=True)
class Kit:
    """A conda-forge environment for Linux, with wheels from pip's index added to its Python."""

    name: str
    machine: str  # as `uname -m` prints it
    packages: tuple[str, ...]
    wheels: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        """Named after the contents, so that a kit of other versions is never taken for this one."""
        contents = hashlib.sha256(repr(self).encode()).hexdigest()[:8]
        return cache_folder().resolve() / "lanes" / f"{self.name}-{contents}"

    @property
    def python_version(self) -> str:
        """As `packages` pins it."""
        return next(p.removeprefix("python=") for p in self.packages if p.startswith("python="))

    @property
    def python(self) -> Path:
        return self.folder / "bin" / f"python{self.python_version}"

    @property
    def is_installed(self) -> bool:
        return (self.folder / "installed").exists()

    def install(self) -> None:
        """Conda environments cannot be moved, so this builds in place and marks the end."""
        with FileLock(f"{self.folder}.lock"):
            if self.is_installed:
                return
            with step(f"Installing {self.name} into {self.folder}"):
                create = self._conda_command()
                if self.folder.exists():  # left by an interrupted installation
                    shutil.rmtree(self.folder)
                _call(create)
                if self.wheels:
                    _call(self._pip_command())
                (self.folder / "installed").touch()

    def _conda_command(self) -> list[str]:
        programs = filter(None, map(shutil.which, ("micromamba", "mamba", "conda")))
        if not (program := next(programs, None)):
            raise UnavailableError(
                f"Installing {self.name} needs micromamba, mamba or conda on the PATH. "
                "Install one of them, then run the command again."
            )
        subdir = {"x86_64": "linux-64"}.get(self.machine, f"linux-{self.machine}")
        return [
            *(program, "create", "--yes", "--quiet", "--prefix", str(self.folder)),
            *("--platform", subdir, "--override-channels", "-c", "conda-forge", *self.packages),
        ]

    def _pip_command(self) -> list[str]:
        tags = ["manylinux2014", *(f"manylinux_2_{n}" for n in range(17, _NEWEST_GLIBC + 1))]
        return [
            *(sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-compile"),
            *("--target", str(self.folder / "lib" / self.python.name / "site-packages")),
            *("--python-version", self.python_version, "--only-binary", ":all:"),
            *(f"--platform={tag}_{self.machine}" for tag in tags),
            *self.wheels,
        ]


def require_linux(lane: str) -> None:
    if sys.platform != "linux":
        raise UnavailableError(
            f"The {lane} lane runs on Linux only. There, run `toolkit setup {lane}` first."
        )


def require_installed(lane: str, *kits: Kit) -> None:
    require_linux(lane)
    if not all(kit.is_installed for kit in kits):
        raise UnavailableError(f"The {lane} lane is not installed. Run `toolkit setup {lane}`.")


def _call(command: list[str]) -> None:
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    if done.returncode:
        ending = "\n".join(done.stdout.splitlines()[-15:])
        raise UnavailableError(
            f"`{shlex.join(command[:4])} ...` failed:\n{ending}\n"
            "Check the network and the free disk space, then run the command again."
        )
