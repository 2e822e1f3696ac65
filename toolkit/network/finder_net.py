"""The face finder's graph. toolkit/photos/finding.py decides which views of a photo it is shown."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from toolkit.assets import FINDER
from toolkit.domain.finder_contract import CELLS, VIEW, VIEW_EYES
from toolkit.network.trunks import stage

QUANTIZED = "convolutions"
PROPOSAL_REACH = 8.0  # pixels that one unit of a head's output moves an eye
EYE_REACH = 2.0


class _Convolutions(nn.Module):
    """Features of each cell, for searching, and of the whole view, for judging one face."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = nn.Sequential(
            stage(3, 16, 4, 2, 1),  # 32 x 32
            stage(16, 24, 3, 2, 1),  # 16 x 16
            stage(24, 40, 3, 2, 1),  # 8 x 8
            stage(40, 40, 3, 1, 1),
            stage(40, 48, 3, 2, 1),  # 4 x 4
            stage(48, 48, 3, 1, 1),
        )
        self.whole = nn.Sequential(stage(48, 16, 1, 1, 0), stage(16, 40, CELLS, 1, 0))

    def forward(self, light: Tensor) -> tuple[Tensor, Tensor]:
        cells = self.cells(light)
        return cells, self.whole(cells)


class FinderNetwork(nn.Module):
    """A view (N, 64, 64, 3), values 0-255, to the outputs of `FINDER_CONTRACT`."""

    anchors: Tensor
    expected: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = _Convolutions()
        self.scores, self.proposals = nn.Conv2d(48, 1, 1), nn.Conv2d(48, 4, 1)
        self.face, self.covered, self.eyes = nn.Linear(40, 1), nn.Linear(40, 1), nn.Linear(40, 4)
        middles = (torch.arange(CELLS) + 0.5) * VIEW / CELLS
        anchors = torch.cartesian_prod(middles, middles)[:, [1, 0, 1, 0]]
        self.register_buffer("anchors", anchors.flatten()[None])
        expected = torch.view_as_real(torch.tensor(VIEW_EYES)).flatten()
        self.register_buffer("expected", expected[None])

    def logits(self, image: Tensor) -> dict[str, Tensor]:
        """The outputs, with the logit in place of each probability."""
        # In the logarithm, dark skin and dim light have as much contrast as any other. The bound
        # never binds here, but a GPU pads the channels, and must not pass on a logarithm of zero.
        light = functional.relu6(torch.log(image / 8 + 1))
        cells, whole = self.convolutions(light.permute(0, 3, 1, 2))
        with torch.autocast(image.device.type, enabled=False):
            cells, whole = cells.float(), whole.flatten(1).float()
            shifts = self.proposals(cells).permute(0, 2, 3, 1).flatten(1)
            return {
                "scores": self.scores(cells).flatten(1),
                "proposals": self.anchors + PROPOSAL_REACH * shifts,
                "face": self.face(whole),
                "covered": self.covered(whole),
                "eyes": self.expected + EYE_REACH * self.eyes(whole),
            }

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        outputs = self.logits(image)
        return outputs | {name: outputs[name].sigmoid() for name in ("scores", "face", "covered")}


def load_finder() -> FinderNetwork:
    """The packaged finder, ready to run or export."""
    network = FinderNetwork()
    network.load_state_dict(load_file(FINDER))
    return network.eval()
