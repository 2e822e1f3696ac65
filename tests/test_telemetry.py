"""ONNX Runtime's telemetry is off before it starts. A stand-in is started, so none can be sent."""

import os
import subprocess
import sys

import pytest

from toolkit_export.base.errors import UnavailableError
from toolkit_export.formats import FORMATS
from toolkit_export.run.runners.remote import Python, launch

SWITCH = "ORT_DISABLE_TELEMETRY"


@pytest.fixture
def stand_in(tmp_path, repository, monkeypatch):
    """Variables under which `import onnxruntime` prints the switch and ends the process."""
    monkeypatch.delenv(SWITCH, raising=False)
    (tmp_path / "onnxruntime.py").write_text(
        f"import os\nraise SystemExit('switch=' + os.environ.get('{SWITCH}', 'unset'))\n"
    )
    return {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, repository, repository / "export"]))}


@pytest.mark.parametrize("inherited", [{}, {SWITCH: "0"}])
@pytest.mark.parametrize("entry", ["toolkit", "toolkit_export", "toolkit.cli.main"])
def test_it_is_off_in_a_program_that_uses_the_toolkit(entry, inherited, stand_in):
    command = sys.executable, "-c", f"import {entry}, onnxruntime"
    variables = os.environ | stand_in | inherited
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.stderr == "switch=1\n"


def test_it_is_off_in_a_lanes_worker(stand_in, tmp_path):
    worker = launch(Python(variables=stand_in), FORMATS["onnx"].cpu, tmp_path / "m.onnx")
    with pytest.raises(UnavailableError, match="switch=1"), worker:
        pass
