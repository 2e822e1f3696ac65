"""The two networks of the public benchmark that timm does not have."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from toolkit_export.base.batches import Array
from toolkit_export.base.console import track


class Dinov2(nn.Module):
    def __init__(self) -> None:
        from transformers import AutoModel

        super().__init__()
        self.dinov2 = AutoModel.from_pretrained("facebook/dinov2-small")

    def forward(self, image: Tensor) -> Tensor:
        embedding: Tensor = self.dinov2(image).pooler_output
        return embedding


def _block(before: int, after: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in before, after:
        layers += nn.Conv2d(channels, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU()
    return nn.Sequential(*layers)


class UNet(nn.Module):
    """Ronneberger et al.'s design at three scales, with one of each usual way of upsampling."""

    def __init__(self) -> None:
        super().__init__()
        self.down1, self.down2, self.bottom = _block(3, 16), _block(16, 32), _block(32, 64)
        self.widen = nn.ConvTranspose2d(64, 32, 2, 2)
        self.up2, self.up1, self.head = _block(64, 32), _block(48, 16), nn.Conv2d(16, 3, 1)

    def forward(self, image: Tensor) -> Tensor:
        fine = self.down1(image)
        middle = self.down2(F.max_pool2d(fine, 2))
        x = self.widen(self.bottom(F.max_pool2d(middle, 2)))
        x = F.interpolate(self.up2(torch.cat([x, middle], 1)), scale_factor=2, mode="bilinear")
        scores: Tensor = self.head(self.up1(torch.cat([x, fine], 1)))
        return scores


def trained_unet(photos: Array, steps: int = 150) -> nn.Module:
    """It learns a colour rule, green, vivid or neither, so that its masks have real regions."""
    torch.manual_seed(0)
    images = torch.tensor(photos / np.float32(255)).permute(0, 3, 1, 2)
    smooth = F.avg_pool2d(images, 5, 1, 2, count_include_pad=False)
    vivid = smooth.amax(1) - smooth.amin(1)
    labels = torch.where((smooth.argmax(1) == 1) & (vivid > 0.08), 1, 2 * (vivid > 0.25))
    network = UNet()
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in track(range(steps), "Training the U-Net"):
        batch = torch.randint(len(images), (8,))
        optimizer.zero_grad()
        F.cross_entropy(network(images[batch]), labels[batch]).backward()
        optimizer.step()
    return network.eval()
