"""Which GPU the lane believes it ran on, from lines of LiteRT's log."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from toolkit_export.run.lanes.gpu import GpuLane
from toolkit_export.run.lanes.lane import is_timed


@pytest.mark.parametrize(
    ("log", "timed"),
    [
        ("I0000 00:00:1.2  259 delegate_metal.mm:89] Created a Metal device.", True),
        ("Selected adapter: Radeon, arch=rdna, adapterType=Discrete GPU", True),
        ("Nothing about a device.", False),
    ],
)
def test_only_a_gpu_known_to_be_real_is_timed(log, timed, monkeypatch, tmp_path):
    worker = SimpleNamespace(log=lambda: log, runtime="LiteRT", arithmetic="float32", load_ms=1)
    monkeypatch.setattr("toolkit_export.run.lanes.lane.launch", lambda *_: nullcontext(worker))
    lane = GpuLane()
    with lane.load(tmp_path / "m.tflite", lane.drivers("tflite")[0]) as loaded:
        assert is_timed(loaded.setting) == timed
