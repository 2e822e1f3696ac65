"""PyTorch's `meta` device stands in for a GPU."""

from contextlib import nullcontext

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from toolkit.network.examples import features_of
from toolkit.network.heads import HEADS
from toolkit.network.skin_net import Architecture, SkinNet
from toolkit.training.calibration import calibrate
from toolkit.training.devices import start_accelerator
from toolkit.training.objective import Objective
from toolkit.training.optimisation import Optimisation
from toolkit.training.plan import Plan
from toolkit.training.quantization import int8_arithmetic
from toolkit.training.recipes import Recipe
from toolkit.training.unlabelled import Supposed


class Devices(TorchFunctionMode):
    """Records the device of every tensor that a torch function takes or gives."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        leaves = tree_leaves((args, kwargs, result))
        self.seen |= {leaf.device.type for leaf in leaves if isinstance(leaf, torch.Tensor)}
        return result


@pytest.mark.parametrize(
    ("trunk", "method"),
    [
        ("resnet16", "euler"),
        ("mobile", "euler"),
        ("contrast", "euler"),
        *(("evidence", m) for m in HEADS),
    ],
)
def test_no_tensor_is_created_off_the_models_device(trunk, method, examples, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # meta has none
    training = examples[0]
    network = SkinNet(Architecture(trunk=trunk, method=method)).to("meta")
    with int8_arithmetic(network.trunk), Devices() as devices:
        objective = Objective(network, augment=True)
        pictures, lab = training.pictures[:4], training.lab[:4]
        objective(pictures, lab, Supposed(pictures, 0 * lab, lab, lab[:, 0]))[0].backward()
        network.head.covariance(features_of(network.eval(), training, "Features"))
    assert devices.seen == {"meta"}


def test_the_loop_and_calibration_never_use_the_default_device(examples):
    plan = Plan(Recipe(epochs=2, int8_share=0.5))
    optimisation = Optimisation(SkinNet(plan.architecture), plan, start_accelerator())
    with torch.device("meta"), Devices() as devices:
        optimisation.run(*examples, journal=None)
        calibrate(optimisation.network, examples[1], 0.2)
    assert devices.seen == {optimisation.network.device.type}


def test_the_loss_stays_in_float32_under_mixed_precision(examples):
    training = examples[0]
    torch.manual_seed(0)
    objective = Objective(SkinNet(Architecture(dropout=0)), augment=False)
    batch = training.pictures[:4], training.lab[:4]
    with torch.autocast("cpu", torch.bfloat16):
        mixed = objective(*batch)[0]
    assert mixed.dtype == torch.float32
    assert mixed.item() == pytest.approx(objective(*batch)[0].item(), rel=1e-3)


@pytest.mark.parametrize(("native", "precision"), [(True, "bf16"), (False, "fp16")])
def test_bfloat16_is_never_emulated(native, precision, monkeypatch):
    def supported(including_emulation=True):
        return native or including_emulation

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", supported)
    monkeypatch.setattr("toolkit.training.devices.Accelerator", dict)
    assert start_accelerator()["mixed_precision"] == precision
