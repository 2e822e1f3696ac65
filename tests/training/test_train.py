import errno
from pathlib import Path
from unittest.mock import Mock, patch

import numpy as np
import pandas as pd
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from toolkit.network.checkpoint import load_checkpoint
from toolkit.studies.train import train
from toolkit.training.journal import Journal, logs_path, state_path
from toolkit.training.sets import three_sets
from toolkit_export.base.errors import InputError

SETTINGS = ["--epochs", 4, "--batch-size", 8]


def people(numbers):
    return [f"volunteer-{n}" for n in numbers]


@pytest.fixture(scope="module")
def trained(manifest, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model.safetensors"
    train(manifest, out, epochs=4, batch_size=8)
    return out


@pytest.fixture
def disturbed(command):
    """Train, and call `event` with the network once this epoch's state is written."""

    def run(epoch, event):
        record = Journal.record

        def then(self, network, optimiser, history):
            record(self, network, optimiser, history)
            if len(history) == epoch:
                event(network)

        with patch.object(Journal, "record", then):
            return command(*SETTINGS)

    return run


@pytest.fixture
def interrupted(disturbed, out):
    """Press Ctrl-C after this epoch, and give the state that is left."""

    def run(epoch):
        result = disturbed(epoch, Mock(side_effect=KeyboardInterrupt))
        assert result.code == 130 and "--resume" in result.err and not out.exists()
        return state_path(out).read_bytes()

    return run


def test_three_sets_share_no_person_and_hold_out_nobody_already_seen():
    rows = pd.DataFrame({"person": np.repeat(people(range(100)), 3), "L": np.arange(300) / 5})
    for already in (0, 50, 85, 98):
        seen = np.arange(300) < 3 * already
        sets = three_sets(rows, seen, seed=0)
        assert sorted(np.concatenate(sets)) == list(range(300))
        sizes = [rows["person"].iloc[part].nunique() for part in sets]
        each = min(15, (100 - already) // 2)
        assert sizes == [100 - 2 * each, each, each]
        assert not seen[np.concatenate(sets[1:])].any()


def test_metrics_are_those_of_the_people_the_model_has_not_seen(trained, drawn):
    model, (pictures, lab) = load_checkpoint(trained), drawn
    unseen = np.flatnonzero(~model.has_seen(people(range(20))))
    data = model.info.data
    assert (data.training.people, data.calibration.people, data.test.people) == (14, 3, 3)
    assert len(unseen) == 3
    error = np.linalg.norm(model.gaussians(pictures[unseen])[0] - lab[unseen], axis=1)
    assert model.info.metrics.overall.delta_e.value == pytest.approx(error.mean(), rel=1e-4)


def test_a_checkpoint_names_no_person_photo_or_folder(trained, manifest):
    contents, folders = trained.read_bytes(), (manifest.parent.name, trained.parent.name)
    for secret in ("volunteer", "selfie-", "Ada", "private-photos", *folders):
        assert secret.encode() not in contents
    groups = load_checkpoint(trained).info.data.people_per_group
    assert groups == {"(smaller groups)": 1, "panel": 19}


def test_tensorboard_shows_each_epoch(trained):
    events = EventAccumulator(str(logs_path(trained))).Reload().Scalars("error/held_out")
    history = load_checkpoint(trained).info.history
    assert [event.step for event in events] == [1, 2, 3, 4]
    assert [e.value for e in events] == pytest.approx([e.held_out_error for e in history])


@pytest.mark.parametrize("epoch", [1, 3, 4])
def test_resuming_reaches_the_weights_of_an_unbroken_run(epoch, command, interrupted, out, trained):
    interrupted(epoch)
    result = command(*SETTINGS, "--resume")
    assert "Wrote" in result.out and "mean ΔE" in result.out
    assert f"after epoch {epoch}" in result.err
    assert f"Epoch {epoch} of" not in result.err and not state_path(out).exists()
    resumed, unbroken = load_checkpoint(out), load_checkpoint(trained)
    weights = resumed.network.state_dict(), unbroken.network.state_dict()
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert resumed.info.calibration == unbroken.info.calibration
    assert resumed.info.history == unbroken.info.history


def test_an_unfinished_run_is_neither_lost_nor_mixed(command, interrupted, out, manifest_of):
    before = interrupted(1)
    for arguments, cause in [
        ([], "Add --resume"),
        (["--resume", "--method", "cholesky"], "differs in: method"),
        (["--resume", "--learning-rate", 1e-5], "differs in: learning_rate"),
        (["--data", manifest_of(range(1, 21)), "--resume"], "differs in: photos, labels"),
    ]:
        result = command(*SETTINGS, *arguments)
        assert result.code == 2 and cause in result.err
    assert state_path(out).read_bytes() == before
    state_path(out).write_bytes(before[:-1] + bytes([before[-1] ^ 1]))
    result = command(*SETTINGS, "--resume")
    assert result.code == 2 and "damaged" in result.err


def test_a_full_disk_keeps_the_last_state(command, interrupted, out, monkeypatch):
    before = interrupted(1)

    def fill(path, contents):
        with path.open("wb") as file:
            file.write(contents[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    result = command(*SETTINGS, "--resume")
    assert result.code == 2 and "is full" in result.err
    assert state_path(out).read_bytes() == before
    assert set(out.parent.iterdir()) == {state_path(out), logs_path(out)}


@pytest.mark.parametrize("method", ["euler", "cholesky"])
def test_fine_tuning_keeps_the_weights_and_the_people(method, trained, manifest_of, out):
    start, data = load_checkpoint(trained), manifest_of(range(10, 30))
    barely = {"epochs": 1, "learning_rate": 1e-9, "cross_validate": False}
    tuned = train(data, out, method=method, init=trained, **barely)
    for part in ("trunk", "head.mean"):
        pair = (dict(m.network.get_submodule(part).named_parameters()) for m in (tuned, start))
        torch.testing.assert_close(*pair)
    everyone = people(range(30))
    assert tuned.has_seen(everyone)[start.has_seen(everyone)].all()
    assert (~tuned.has_seen(everyone[10:])).sum() == tuned.info.data.test.people == 3
    assert tuned.info.provenance.starting_weights == start.sha256


def test_the_starter_fine_tunes_with_a_confidence_head(command, out):
    arguments = ["--init", "starter", "--confidence", "--epochs", 1, "--flag-rate", 0.5]
    assert "Wrote" in command(*arguments).out
    model = load_checkpoint(out)
    assert model.info.provenance.started_from_starter and not model.is_starter
    assert model.network.confidence is not None and model.info.calibration.flag_rate == 0.5


def test_the_papers_recipe_trains_its_trunk(manifest_of, out):
    model = train(manifest_of(range(4)), out, recipe="paper", epochs=1)
    assert model.info.architecture.trunk == "resnet16"
    assert (model.info.provenance.batch_size, model.info.provenance.learning_rate) == (16, 1e-4)


@pytest.mark.parametrize("rate", [1e3, 1e30])
def test_divergence_is_an_error_that_keeps_the_previous_model(rate, command, trained, out):
    out.write_bytes(trained.read_bytes())
    result = command(*SETTINGS, "--learning-rate", rate, "--overwrite")
    assert result.code == 2 and "diverged" in result.err and "--learning-rate" in result.err
    assert out.read_bytes() == trained.read_bytes()


def test_a_diverged_run_goes_on_from_its_last_good_epoch(command, disturbed, out):
    result = disturbed(2, lambda network: next(network.parameters()).data.fill_(np.nan))
    assert result.code == 2 and "after epoch 2 is kept" in result.err and "--resume" in result.err
    assert "differs in: seed" in command(*SETTINGS, "--resume", "--seed", 1).err
    assert "Resuming after epoch 2" in command(*SETTINGS, "--resume", "--learning-rate", 1e-4).err
    assert len(load_checkpoint(out).info.history) == 4


def test_a_checkpoint_is_replaced_only_when_asked(command, manifest_of, trained, out):
    out.write_bytes(trained.read_bytes())
    others = "--data", manifest_of(range(20, 30)), "--epochs", 1
    for extra in ([], ["--resume"], ["--init", out]):
        result = command(*others, *extra)
        assert result.code == 2 and "--overwrite" in result.err and "Epoch" not in result.err
        assert out.read_bytes() == trained.read_bytes()
    assert "Wrote" in command(*others, "--init", out, "--overwrite").out
    assert load_checkpoint(out).info.provenance.starting_weights == load_checkpoint(trained).sha256


def test_nothing_that_arrives_during_a_run_loses_work(command, manifest, trained, out, monkeypatch):
    restore = Journal.restore

    def intrude(self, network, optimiser):
        monkeypatch.undo()
        with pytest.raises(InputError, match="Another training"):
            train(manifest, out, epochs=1, seed=1, resume=True, overwrite=True)
        out.write_bytes(trained.read_bytes())
        return restore(self, network, optimiser)

    monkeypatch.setattr(Journal, "restore", intrude)
    assert command("--epochs", 1).code == 2 and out.read_bytes() == trained.read_bytes()
    result = command("--epochs", 1, "--resume", "--overwrite")
    assert "Resuming after epoch 1" in result.err and "Wrote" in result.out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_disk_that_fills_under_the_curves_is_named(command, disturbed, out):
    def fill(_):
        (events,) = logs_path(out).iterdir()
        events.unlink()
        events.symlink_to("/dev/full")

    result = disturbed(1, fill)
    assert result.code == 2 and f"Cannot write {logs_path(out)}" in result.err
    assert "Traceback" not in result.err
    assert "Resuming after epoch 2" in command(*SETTINGS, "--resume").err


def test_out_never_overwrites_a_foreign_file(command, manifest, tmp_path):
    foreign_state = state_path(tmp_path / "model")
    foreign_state.write_text("my notes")
    before = manifest.read_bytes()
    for out in (manifest, tmp_path, tmp_path / "model"):
        result = command("--out", out, *SETTINGS, "--resume")
        assert result.code == 2 and "Epoch" not in result.err
    assert manifest.read_bytes() == before and foreign_state.read_text() == "my notes"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--flag-rate", 20], "between 0 and 1"),
        (["--epochs", 0], "at least 1"),
        (["--batch-size", 1], "at least 2"),
        (["--learning-rate", "nan"], "above 0"),
        (["--seed", -1], "0 or more"),
        (["--recipe", "fast"], "default, paper"),
        (["--method", "none", "--confidence"], "needs a covariance"),
        (["--unlabelled", "more.csv", "--recipe", "paper"], "augmentation"),
        (["--cross-validate"], "Add --init"),
        (["--init", "starter", "--up-to", "head", "--no-cross-validate"], "stops before"),
        (["--init", "starter", "--up-to", "head", "--method", "none"], "stops before"),
        (["--init", "absent.safetensors"], "no checkpoint file"),
    ],
)
def test_bad_settings_are_named(arguments, cause, command, tmp_path):
    result = command(*arguments)
    assert result.code == 2 and cause in result.err and not list(tmp_path.iterdir())


def test_too_few_people_are_refused(command, manifest_of, trained):
    result = command("--data", manifest_of(range(2)))
    assert result.code == 2 and "faces of 2 people" in result.err
    seen = load_checkpoint(trained).has_seen(people(range(20)))
    first = next(n for n in range(18) if seen[n : n + 3].sum() >= 2)
    result = command("--data", manifest_of(range(first, first + 3)), "--init", trained)
    assert result.code == 2 and "already seen" in result.err
