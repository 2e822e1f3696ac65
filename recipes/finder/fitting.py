"""The finder's losses, and the loop that lowers them."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional

from recipes.finder.views import Batch, Views
from toolkit.domain.finder_contract import CELLS, VIEW, VIEW_EYES
from toolkit.network.finder_net import FinderNetwork
from toolkit_export.base.console import say, track

BATCH = 96

_WEIGHTS = {"scores": 1.0, "proposals": 2.0, "face": 3.0, "covered": 1.0, "eyes": 16.0}
_CELL = VIEW / CELLS
_REPORTS = 25


def fit(views: Views, steps: int) -> FinderNetwork:
    network: FinderNetwork = FinderNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    torch.nn.init.constant_(network.get_parameter("scores.bias"), -3)
    kernels = [p for p in network.convolutions.parameters() if p.ndim == 4]
    others = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    # Muon, which needs far fewer steps than Adam here, takes matrices: these share the memory.
    matrices = [_matrix(kernel.detach()) for kernel in kernels]
    optimisers = (
        torch.optim.Muon(matrices, 6e-3, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 4e-3, weight_decay=0.01, fused=True),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(one, lambda n: min((n + 1) / 100, 1 - n / steps))
        for one in optimisers
    ]
    recent: list[Tensor] = []
    for step in track(range(1, steps + 1), "Training the finder"):
        batch = views.batch(BATCH)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network.logits(batch.images.contiguous())
        parts = losses(outputs, batch)
        network.zero_grad()
        torch.stack([_WEIGHTS[name] * part for name, part in parts.items()]).sum().backward()
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _matrix(kernel.grad)
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.step()
        for index, left, right in _mistakes(outputs, batch):
            views.remember(batch.scenes[index], left, right)
        recent.append(torch.stack([*parts.values()]).detach())
        if step % max(steps // _REPORTS, 1) == 0:
            means = zip(parts, torch.stack(recent).mean(0).tolist(), strict=True)
            say(f"Step {step}: " + ", ".join(f"{name} {mean:.4f}" for name, mean in means))
            recent.clear()
    return network.eval()


def round_to_int8(network: FinderNetwork) -> None:
    """Put the kernels on int8's grid, so that quantizing them changes nothing.

    Each weight's rounding error passes to the next. That keeps a kernel's sum, without which the
    first layer would answer to the picture's brightness, and the eyes would shift.
    """
    for kernel in (p.detach() for p in network.convolutions.parameters() if p.ndim == 4):
        weights = kernel.flatten(1).double()
        unit = weights.abs().amax(1, keepdim=True) / 127
        sums = functional.pad((weights / unit).cumsum(1).round(), (1, 0))
        kernel.copy_((sums.diff() * unit).view(kernel.shape))


def _matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def losses(outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    """Each output's loss. A view that is neither clearly right nor clearly wrong is left out."""
    present = ~batch.eyes[:, 0].isnan()
    eyes = torch.where(present[:, None], batch.eyes, torch.tensor([-99 + 0j, -90 + 0j]))
    middle, span = eyes.mean(1), eyes[:, 1] - eyes[:, 0]
    size, roll = span.abs(), span.angle().abs()

    centres = (torch.arange(CELLS) + 0.5) * _CELL
    away = torch.view_as_real(middle)[:, None] - torch.cartesian_prod(centres, centres).flip(1)
    away = away.abs().amax(2) / _CELL
    findable = ((roll < 0.92) & (size < 32))[:, None]
    near = (away < 0.9) & ((roll < 1.2) & (size < 44))[:, None]
    inside = (away < 0.55) & findable
    proposed = _errors(outputs["proposals"].unflatten(1, (-1, 4)), eyes[:, None])

    expected = VIEW_EYES[1] - VIEW_EYES[0]
    shift = (middle - sum(VIEW_EYES) / 2).abs() / abs(expected)
    zoom = (size / abs(expected)).log().abs()
    framed = (shift < 0.45) & (zoom < 0.42) & (roll < 0.55)
    unframed = (shift > 0.75) | (zoom > 0.7) | (roll > 1.05)
    # Errors count most where the view is nearly right already, as it is in the last pass.
    care = framed / (1 + 2 * (shift + zoom + roll))
    judged = framed & ~batch.covered.isnan()
    return {
        "scores": CELLS**2 * _mean(_entropy(outputs["scores"], inside), inside | ~near) / 2,
        "proposals": _mean(proposed, (away < 0.75) * findable / (1 + 2 * framed[:, None])),
        "face": _mean(_entropy(outputs["face"][:, 0], framed), framed | unframed),
        "covered": _mean(_entropy(outputs["covered"][:, 0], batch.covered == 1), judged),
        "eyes": _mean(_errors(outputs["eyes"], eyes), care),
    }


def _errors(predicted: Tensor, eyes: Tensor) -> Tensor:
    """The mean distance of two eyes from the true ones, in eye distances."""
    squares = (predicted.unflatten(-1, (2, 2)) - torch.view_as_real(eyes)).square().sum(-1)
    return torch.sqrt(squares + 0.01).mean(-1) / torch.abs(eyes[..., 1] - eyes[..., 0])


def _entropy(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth.float(), reduction="none")


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _mistakes(outputs: dict[str, Tensor], batch: Batch) -> Iterable[tuple[int, complex, complex]]:
    """The faceless views in which something looked like a face, and where its eyes would be."""
    score, cell = outputs["scores"].detach().max(1)
    proposed = outputs["proposals"].detach().unflatten(1, (-1, 4))[torch.arange(len(cell)), cell]
    believed = outputs["face"].detach()[:, 0] > -3
    eyes = torch.where(believed[:, None], outputs["eyes"].detach(), proposed)
    for index in (batch.eyes[:, 0].isnan() & (believed | (score > -2.2))).nonzero()[:, 0].tolist():
        x1, y1, x2, y2 = eyes[index].tolist()
        yield index, complex(x1, y1), complex(x2, y2)
