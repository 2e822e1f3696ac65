"""Installing a lane, with a stand-in for micromamba that counts its calls."""

import os
import platform
import subprocess

import pytest

from toolkit_export.base.errors import UnavailableError
from toolkit_export.run.lanes.choices import LANES
from toolkit_export.run.lanes.kits import Kit

KIT = Kit("example", "x86_64", ("a-package",))


@pytest.fixture
def installer(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def behave(ending):
        script = f'#!/bin/sh\necho >> "{tmp_path}/calls"\nmkdir "$5" || exit 9\n{ending}\n'
        (tmp_path / "micromamba").write_text(script)
        (tmp_path / "micromamba").chmod(0o755)

    return behave


def test_an_interrupted_installation_is_redone_and_a_finished_one_is_not(installer, tmp_path):
    installer('touch "$5/half"; echo connection lost; exit 1')
    with pytest.raises(UnavailableError, match="connection lost"):
        KIT.install()
    assert not KIT.is_installed
    installer("exit 0")
    KIT.install()
    KIT.install()
    assert KIT.is_installed and not (KIT.folder / "half").exists()
    assert (tmp_path / "calls").read_text() == "\n\n"


def test_the_arm_kit_asks_for_the_hosts_wheels_under_the_hosts_python(installer, monkeypatch):
    """numpy drops old Pythons, so a newer host's release has no wheel for an older one."""
    installer("exit 0")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(platform, "python_version_tuple", lambda: ("3", "13", "1"))
    commands, run = [], subprocess.run

    def record(command, **options):
        commands.append(" ".join(command))
        return run(["true"] if "pip" in command else command, **options)

    monkeypatch.setattr(subprocess, "run", record)
    LANES["arm-a53"].install()
    *_, conda, pip = commands
    assert "python=3.13" in conda
    assert "python3.13/site-packages --python-version 3.13" in pip and "numpy==" in pip
