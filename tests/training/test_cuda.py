"""A CUDA GPU against the CPU. Where there is one, the other training tests run on it too."""

import copy

import pytest
import torch
from torch import nn

from toolkit.failure.classifier import Classifier
from toolkit.failure.confidnet import train_confidnet
from toolkit.network.heads import HEADS
from toolkit.network.skin_net import Architecture, SkinNet
from toolkit.training.objective import Objective

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA GPU.")


def loss_and_gradient(network, examples):
    loss, _ = Objective(network, augment=False)(examples.pictures, examples.lab)
    loss.backward()
    return loss.item(), torch.cat([p.grad.flatten() for p in network.parameters()]).cpu()


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("method", HEADS)
def test_a_step_on_the_gpu_goes_the_cpus_way(method, precision, examples):
    torch.manual_seed(0)
    network = SkinNet(Architecture(trunk="evidence", method=method, dropout=0))
    with torch.autocast("cuda", precision, enabled=precision != torch.float32):
        loss, gradient = loss_and_gradient(copy.deepcopy(network).cuda(), examples[0])
    wanted_loss, wanted = loss_and_gradient(network, examples[0])
    assert loss == pytest.approx(wanted_loss, rel=1e-3)
    assert torch.cosine_similarity(gradient, wanted, 0) > 0.99


def test_confidnet_learns_the_same_on_the_gpu():
    torch.manual_seed(0)
    classifier = Classifier(nn.Sequential(nn.Linear(8, 16), nn.ReLU()), nn.Linear(16, 3))
    batches = [(torch.randn(32, 8), torch.randint(3, (32,))) for _ in range(6)]

    def confidence(device):
        torch.manual_seed(1)
        options = {"epochs": 2, "fine_tuning_epochs": 1, "choose_by": "squared-error"}
        model = train_confidnet(classifier.to(device), batches[:4], batches[4:], **options)
        return model.cpu()(batches[0][0])["confidence"]

    torch.testing.assert_close(confidence("cuda"), confidence("cpu"), rtol=0, atol=1e-3)
