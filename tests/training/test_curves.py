import sys

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from toolkit.network.checkpoint_info import Epoch
from toolkit.training.curves import Curves


def log(folder, epochs, error):
    curves = Curves(folder, epochs[0])
    for number in epochs:
        curves.add(number, Epoch(**dict.fromkeys(Epoch.model_fields, error)))


def test_a_resumed_run_hides_the_epochs_that_it_repeats(tmp_path):
    log(tmp_path, [1, 2, 3], 5)
    log(tmp_path, [2], 4)
    events = EventAccumulator(str(tmp_path)).Reload().Scalars("error/held_out")
    assert [(event.step, event.value) for event in events] == [(1, 5), (2, 4)]


def test_without_tensorboard_nothing_is_written(tmp_path, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("tensorboard")]:
        monkeypatch.setitem(sys.modules, name, None)
    log(tmp_path / "logs", [1], 5)
    assert not [*tmp_path.iterdir()]
