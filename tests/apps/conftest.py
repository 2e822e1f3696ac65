import subprocess

import pytest

from export.base.files import cache_folder


@pytest.fixture(scope="module")
def tool():
    """Run a launcher that toolchains.py has installed, and fail with its output if it fails."""
    launchers = cache_folder() / "toolchains/bin"
    assert (launchers / "with-swift").exists(), "Run `python tests/apps/toolchains.py` first."

    def run(name, *arguments, cwd=None):
        done = subprocess.run(
            [launchers / name, *arguments], cwd=cwd, capture_output=True, text=True, timeout=1200
        )
        assert done.returncode == 0, f"{name} failed:\n{done.stdout[-8000:]}\n{done.stderr[-8000:]}"
        return done.stdout

    return run
