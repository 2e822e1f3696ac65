"""Commands that are killed, or whose reader leaves."""

import os
import subprocess
import sys

import pytest

# An export that a signal ends while a converter has a file in the temporary folder.
KILLED = """import os, signal, sys, tempfile, toolkit
from toolkit.cli.main import run

def export_model(*_, **__):
    open(os.path.join(tempfile.mkdtemp(), "weights.bin"), "w").close()
    os.kill(os.getpid(), getattr(signal, sys.argv[1]))

toolkit.export_model = export_model
run(["export", "--target", "onnx"])
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and EPIPE")


def test_a_killed_export_leaves_nothing_in_the_temporary_folder_for_long(tmp_path):
    def kill(name):
        settings = os.environ | {"TMPDIR": str(tmp_path)}
        assert subprocess.run([sys.executable, "-c", KILLED, name], env=settings).returncode

    kill("SIGKILL")
    assert [*tmp_path.rglob("weights.bin")]
    kill("SIGTERM")
    assert not [*tmp_path.iterdir()]


def test_a_report_is_written_though_nobody_reads_the_output(rows, tmp_path):
    rows[:18].to_csv(manifest := tmp_path / "manifest.csv", index=False)
    reading, writing = os.pipe()
    os.close(reading)
    command = sys.executable, "-m", "toolkit", "evaluate", "--data", manifest, "--max-error", "99"
    with os.fdopen(writing) as pipe:
        done = subprocess.run([*command, "--junit", tmp_path / "j.xml"], stdout=pipe, stderr=pipe)
    assert done.returncode == 0 and "<testcase" in (tmp_path / "j.xml").read_text("utf-8")
