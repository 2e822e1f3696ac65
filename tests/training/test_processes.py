"""Real processes: killed, interrupted, and two at once on loopback."""

import os
import signal
import socket
import subprocess
import sys

import pytest
import torch

from toolkit.network.checkpoint import load_checkpoint
from toolkit.training.journal import logs_path

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="uses signals")]

EPOCHS = 60


def arguments(manifest, out):
    options = ["--data", manifest, "--out", out, "--epochs", EPOCHS, "--batch-size", 8]
    return ["-m", "toolkit", "train", *map(str, options), "--resume"]


def start(command, **environment):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"} | environment
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *command], env=environment, **pipes)


def wait_for_epoch(process, epoch):
    assert any(line.startswith(f"Epoch {epoch} of {EPOCHS}: ΔE") for line in process.stderr)


def finish(process):
    """A model of so few people is written, and then fails the comparison with a constant."""
    out, err = process.communicate(timeout=600)
    assert process.returncode == 0 or "was written, but" in err, err
    return out, err


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def assert_same_weights(first, second):
    weights = (load_checkpoint(path).network.state_dict() for path in (first, second))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_run_that_is_killed_and_then_interrupted_ends_as_an_unbroken_one(manifest, tmp_path):
    finish(start(arguments(manifest, tmp_path / "unbroken")))
    command = arguments(manifest, tmp_path / "broken")
    for epoch, stop in [(2, signal.SIGKILL), (9, signal.SIGINT)]:
        process = start(command)
        wait_for_epoch(process, epoch)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode != 0
    assert "Resuming after epoch" in finish(start(command))[1]
    assert_same_weights(tmp_path / "broken", tmp_path / "unbroken")


def test_two_processes_train_one_model_and_resume_exactly(manifest, tmp_path):
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node", "2"]
    address = ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    unbroken = tmp_path / "unbroken"
    out, err = finish(start([*torchrun, *address, *arguments(manifest, unbroken)]))
    assert "2 processes" in err and out.count("Wrote") == err.count(f"Epoch 3 of {EPOCHS}: Δ") == 1
    assert len(list(logs_path(unbroken).iterdir())) == 1
    history = load_checkpoint(unbroken).info.history
    assert history[-1].training_error < 0.8 * history[0].training_error

    def pair():
        group = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
        command = arguments(manifest, tmp_path / "broken")
        return [start(command, RANK=rank, LOCAL_RANK=rank, **group) for rank in "01"]

    processes = pair()
    wait_for_epoch(processes[0], 3)
    for process in processes:
        process.kill()
        process.communicate()
    messages = [finish(process)[1] for process in pair()]
    assert "Resuming after epoch" in messages[0]
    assert_same_weights(tmp_path / "broken", unbroken)


def test_mixed_precision_trains_when_the_launcher_asks_for_it(manifest, tmp_path):
    launch = ["-m", "accelerate.commands.launch", "--cpu", "--mixed_precision", "bf16"]
    err = finish(start([*launch, *arguments(manifest, tmp_path / "model")]))[1]
    history = load_checkpoint(tmp_path / "model").info.history
    assert "cpu (bf16)" in err and history[-1].training_error < 0.8 * history[0].training_error


def test_two_processes_cross_validate_one_small_study(manifest, tmp_path):
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node", "2"]
    address = ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    study = [*arguments(manifest, tmp_path / "model"), "--init", "starter", "--epochs", "1"]
    out, err = finish(start([*torchrun, *address, *study]))
    assert out.count("Wrote") == err.count("Cross-validating") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
