"""The toolkit in a Windows console, emulated by Wine. The first run installs both."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from toolkit_export.base.files import cache_folder
from toolkit_export.bundle.folder import open_bundle

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="no Wine"),
]


@pytest.fixture(scope="module")
def windows_python(repository, user_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLKIT_CACHE", user_cache)
        installer = repository / "tests/apps/toolchains.py"
        subprocess.run([sys.executable, installer, "windows"], check=True)
        return cache_folder() / "toolchains/bin/windows-python"


@pytest.fixture
def console(windows_python, repository, tmp_path):
    """Run Python on a terminal, which Wine makes a console. Gives its exit code and its words."""
    import pty
    import termios

    sources = f"Z:{repository};Z:{repository}/export"
    variables = os.environ | {"PYTHONPATH": sources, "TOOLKIT_CACHE": f"Z:{tmp_path}/c"}
    variables.pop("PYTHONUNBUFFERED", None)

    def run(*arguments):
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (50, 160))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        command = "timeout", "--foreground", "600", windows_python, *arguments
        process = subprocess.Popen(
            ["setsid", "--ctty", *command], cwd=tmp_path, env=variables, **streams
        )
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", 0) as reader, suppress(OSError):  # EIO is its end
            while chunk := reader.read(4096):
                shown += chunk
        text = re.sub(r"\x1b\[\d*C", " ", shown.decode(errors="replace"))
        return process.wait(), " ".join(re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text).split())

    return run


def test_python_writes_to_a_console_before_and_after_it_is_silenced(console, tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import sys\n"
        "from toolkit_export.base.silence import silenced\n"
        "print(type(sys.stdout.buffer.raw).__name__)\n"
        "with silenced():\n"
        "    print('noise')\n"
        "    print('noise', file=sys.stderr)\n"
        "print('heard again')\n"
    )
    code, shown = console("noisy.py")
    assert code == 0 and "noise" not in shown, shown
    assert "_WindowsConsoleIO" in shown and "heard again" in shown


def test_export_writes_a_bundle_and_prints_its_table(console, tmp_path):
    code, shown = console("-m", "toolkit", "export", "--target", "onnx", "--precision", "float32")
    assert code == 0, shown
    assert "ΔE" in shown and "passed" in shown and "SkinTone.onnx float32" in shown
    assert [*open_bundle(tmp_path / "bundle").record.files] == ["onnx"]
    assert not [*tmp_path.glob(".*.partial*")]


def test_a_folder_is_replaced_and_leftovers_go(console, tmp_path):
    (tmp_path / "out/.set.0123abcd.partial").mkdir(parents=True)
    (tmp_path / "twice.py").write_text(
        "from pathlib import Path\n"
        "from toolkit_export.base.files import replacing, replacing_folder\n"
        "for text in 'first', 'second':\n"
        "    with replacing_folder(Path('out/set')) as staged:\n"
        "        (staged / 'text').write_text(text)\n"
        "        with replacing(Path('out/note')) as note:\n"
        "            note.write_text(text)\n"
    )
    code, shown = console("twice.py")
    assert code == 0, shown
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"set", "note"}
    assert (tmp_path / "out/set/text").read_text() == "second"
