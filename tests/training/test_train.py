import errno
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toolkit_export.base.errors import InputError

from toolkit.network.checkpoint import load_checkpoint
from toolkit.studies.train import train
from toolkit.training.journal import Journal, logs_path, state_path
from toolkit.training.sets import three_sets

SETTINGS = ["--epochs", 4, "--batch-size", 8]


def people(numbers):
    return [f"volunteer-{n}" for n in numbers]


@pytest.fixture(scope="module")
def trained(manifest, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model.safetensors"
    train(manifest, out, epochs=4, batch_size=8)
    return out


@pytest.fixture
def interrupted(cli, manifest, tmp_path, monkeypatch):
    """Press Ctrl-C after this epoch."""

    def run(epoch):
        record, out = Journal.record, tmp_path / "model.safetensors"

        def stop(self, network, optimiser, history):
            record(self, network, optimiser, history)
            if len(history) == epoch:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Journal, "record", stop)
            result = cli("train", "--data", manifest, "--out", out, *SETTINGS)
        assert result.code == 130 and "--resume" in result.err and not out.exists()
        return out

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
    contents = trained.read_bytes()
    for secret in ("volunteer", "selfie-", "Ada", manifest.parent.name, trained.parent.name):
        assert secret.encode() not in contents
    assert load_checkpoint(trained).info.data.people_per_group == {
        "(smaller groups)": 1,
        "panel": 19,
    }


def test_tensorboard_shows_each_epoch(trained):
    events = EventAccumulator(str(logs_path(trained))).Reload().Scalars("error/held_out")
    history = load_checkpoint(trained).info.history
    assert [event.step for event in events] == [1, 2, 3, 4]
    assert [e.value for e in events] == pytest.approx([e.held_out_error for e in history])


@pytest.mark.parametrize("epoch", [1, 3, 4])
def test_resuming_reaches_the_weights_of_an_unbroken_run(
    epoch, cli, interrupted, manifest, trained
):
    out = interrupted(epoch)
    result = cli("train", "--data", manifest, "--out", out, *SETTINGS, "--resume")
    assert (
        "Wrote" in result.out and f"after epoch {epoch}" in result.err and "mean ΔE" in result.out
    )
    assert f"Epoch {epoch} of" not in result.err and not state_path(out).exists()
    resumed, unbroken = load_checkpoint(out), load_checkpoint(trained)
    weights = resumed.network.state_dict(), unbroken.network.state_dict()
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert resumed.info.calibration == unbroken.info.calibration
    assert resumed.info.history == unbroken.info.history


def test_an_unfinished_run_is_neither_lost_nor_mixed(cli, interrupted, manifest, write_manifest):
    out = interrupted(1)
    before = state_path(out).read_bytes()
    for arguments, cause in [
        ([manifest], "Add --resume"),
        ([manifest, "--resume", "--method", "cholesky"], "differs in: method"),
        ([manifest, "--resume", "--learning-rate", 1e-5], "differs in: learning_rate"),
        ([write_manifest(range(1, 21)), "--resume"], "differs in: photos, labels"),
    ]:
        result = cli("train", "--out", out, *SETTINGS, "--data", *arguments)
        assert result.code == 2 and cause in result.err
    assert state_path(out).read_bytes() == before
    state_path(out).write_bytes(before[:-1] + bytes([before[-1] ^ 1]))
    result = cli("train", "--data", manifest, "--out", out, *SETTINGS, "--resume")
    assert result.code == 2 and "damaged" in result.err


def test_a_full_disk_keeps_the_last_state(cli, interrupted, manifest, monkeypatch):
    out = interrupted(1)
    before = state_path(out).read_bytes()

    def fill(path, contents):
        with path.open("wb") as file:
            file.write(contents[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    result = cli("train", "--data", manifest, "--out", out, *SETTINGS, "--resume")
    assert result.code == 2 and "is full" in result.err
    assert state_path(out).read_bytes() == before
    assert set(out.parent.iterdir()) == {state_path(out), logs_path(out)}


@pytest.mark.parametrize("method", ["euler", "cholesky"])
def test_fine_tuning_keeps_the_weights_and_the_people(method, trained, write_manifest, tmp_path):
    start, data = load_checkpoint(trained), write_manifest(range(10, 30))
    tuned = train(
        data,
        tmp_path / "m",
        method=method,
        init=trained,
        epochs=1,
        learning_rate=1e-9,
        cross_validate=False,
    )
    for part in ("trunk", "head.mean"):
        pair = (dict(m.network.get_submodule(part).named_parameters()) for m in (tuned, start))
        torch.testing.assert_close(*pair)
    everyone = people(range(30))
    assert tuned.has_seen(everyone)[start.has_seen(everyone)].all()
    assert (~tuned.has_seen(everyone[10:])).sum() == tuned.info.data.test.people == 3
    assert tuned.info.provenance.starting_weights == start.sha256


def test_the_starter_fine_tunes_with_a_confidence_head(cli, manifest, tmp_path):
    arguments = ["--init", "starter", "--confidence", "--epochs", 1, "--flag-rate", 0.5]
    assert "Wrote" in cli("train", "--data", manifest, "--out", tmp_path / "m", *arguments).out
    model = load_checkpoint(tmp_path / "m")
    assert model.info.provenance.started_from_starter and not model.is_starter
    assert model.network.confidence is not None and model.info.calibration.flag_rate == 0.5


def test_the_papers_recipe_trains_its_trunk(write_manifest, tmp_path):
    model = train(write_manifest(range(4)), tmp_path / "m", recipe="paper", epochs=1)
    assert model.info.architecture.trunk == "resnet16"
    assert (model.info.provenance.batch_size, model.info.provenance.learning_rate) == (16, 1e-4)


@pytest.mark.parametrize("rate", [1e3, 1e30])
def test_divergence_is_an_error_that_keeps_the_previous_model(
    rate, cli, manifest, trained, tmp_path
):
    out = tmp_path / "model"
    out.write_bytes(trained.read_bytes())
    result = cli(
        "train", "--data", manifest, "--out", out, *SETTINGS, "--learning-rate", rate, "--overwrite"
    )
    assert result.code == 2 and "diverged" in result.err and "--learning-rate" in result.err
    assert out.read_bytes() == trained.read_bytes()


def test_a_diverged_run_goes_on_from_its_last_good_epoch(cli, manifest, tmp_path, monkeypatch):
    out, record = tmp_path / "model", Journal.record
    command = "train", "--data", manifest, "--out", out, *SETTINGS

    def spoil(self, network, optimiser, history):
        record(self, network, optimiser, history)
        if len(history) == 2:
            next(network.parameters()).data.fill_(np.nan)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "record", spoil)
        result = cli(*command)
    assert result.code == 2 and "after epoch 2 is kept" in result.err and "--resume" in result.err
    assert "differs in: seed" in cli(*command, "--resume", "--seed", 1).err
    assert "Resuming after epoch 2" in cli(*command, "--resume", "--learning-rate", 1e-4).err
    assert len(load_checkpoint(out).info.history) == 4


def test_a_checkpoint_is_replaced_only_when_asked(cli, write_manifest, trained, tmp_path):
    out = tmp_path / "model"
    out.write_bytes(trained.read_bytes())
    command = "train", "--data", write_manifest(range(20, 30)), "--out", out, "--epochs", 1
    for extra in ([], ["--resume"], ["--init", out]):
        result = cli(*command, *extra)
        assert result.code == 2 and "--overwrite" in result.err and "Epoch" not in result.err
        assert out.read_bytes() == trained.read_bytes()
    assert "Wrote" in cli(*command, "--init", out, "--overwrite").out
    assert load_checkpoint(out).info.provenance.starting_weights == load_checkpoint(trained).sha256


def test_nothing_that_arrives_during_a_run_loses_work(
    cli, manifest, trained, tmp_path, monkeypatch
):
    out, restore = tmp_path / "model", Journal.restore

    def intrude(self, network, optimiser):
        monkeypatch.undo()
        with pytest.raises(InputError, match="Another training"):
            train(manifest, out, epochs=1, seed=1, resume=True, overwrite=True)
        out.write_bytes(trained.read_bytes())
        return restore(self, network, optimiser)

    monkeypatch.setattr(Journal, "restore", intrude)
    command = "train", "--data", manifest, "--out", out, "--epochs", 1
    assert cli(*command).code == 2 and out.read_bytes() == trained.read_bytes()
    result = cli(*command, "--resume", "--overwrite")
    assert "Resuming after epoch 1" in result.err and "Wrote" in result.out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_disk_that_fills_under_the_curves_is_named(cli, manifest, tmp_path, monkeypatch):
    out, record = tmp_path / "model", Journal.record

    def fill(self, network, optimiser, history):
        (events,) = logs_path(out).iterdir()
        events.unlink()
        events.symlink_to("/dev/full")
        record(self, network, optimiser, history)

    monkeypatch.setattr(Journal, "record", fill)
    result = cli("train", "--data", manifest, "--out", out, *SETTINGS)
    assert result.code == 2 and f"Cannot write {logs_path(out)}" in result.err
    assert "Traceback" not in result.err and state_path(out).exists()


def test_out_never_overwrites_a_foreign_file(cli, manifest, tmp_path):
    foreign_state = state_path(tmp_path / "model")
    foreign_state.write_text("my notes")
    before = manifest.read_bytes()
    for out in (manifest, tmp_path, tmp_path / "model"):
        result = cli("train", "--data", manifest, "--out", out, *SETTINGS, "--resume")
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
        (["--cross-validate"], "Add --init"),
        (["--init", "starter", "--up-to", "head", "--no-cross-validate"], "stops before"),
        (["--init", "starter", "--up-to", "head", "--method", "none"], "stops before"),
        (["--init", "absent.safetensors"], "no checkpoint file"),
    ],
)
def test_bad_settings_are_named(arguments, cause, cli, manifest, tmp_path):
    result = cli("train", "--data", manifest, "--out", tmp_path / "m", *arguments)
    assert result.code == 2 and cause in result.err and not list(tmp_path.iterdir())


def test_too_few_people_are_refused(cli, write_manifest, trained, tmp_path):
    result = cli("train", "--data", write_manifest(range(2)), "--out", tmp_path / "m")
    assert result.code == 2 and "faces of 2 people" in result.err
    seen = load_checkpoint(trained).has_seen(people(range(20)))
    first = next(n for n in range(18) if seen[n : n + 3].sum() >= 2)
    data = write_manifest(range(first, first + 3))
    result = cli("train", "--data", data, "--out", tmp_path / "m", "--init", trained)
    assert result.code == 2 and "already seen" in result.err
