"""Installing a lane, with a stand-in for micromamba that counts its calls."""

import os

import pytest

from export.errors import UnavailableError
from export.lanes.kits import Kit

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
