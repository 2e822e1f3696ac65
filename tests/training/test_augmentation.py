import colour
import numpy as np
import pytest
import torch

from toolkit.network.trunks import TRUNKS, WHOLE, build_trunk
from toolkit.training.augmentation.anatomy import anatomy
from toolkit.training.augmentation.recolouring import undo_recolouring
from toolkit.training.augmentation.views import new_views

CPU = torch.device("cpu")
CHEEKS, CORNER = np.s_[:, 68:76, 42:50, 1], np.s_[:, :10, :10, 1]


def on_a_blue_wall(skin, count=200):
    y, x = np.indices((128, 128))
    face = np.hypot((x - 64) / 40, (y - 64) / 56) < 1
    picture = np.where(face[..., None], skin, (60, 90, 140)).astype(np.uint8)
    return torch.tensor(picture).expand(count, -1, -1, -1)


def views(crops, change=0.0, window=WHOLE):
    torch.manual_seed(0)
    return new_views(crops, torch.full((len(crops),), change), anatomy(window, CPU))


def test_a_views_brightness_says_nothing_about_the_photos():
    dark, light = (
        views(on_a_blue_wall(skin))[0][CHEEKS].mean((1, 2))
        for skin in ((80, 55, 40), (230, 180, 150))
    )
    assert dark.mean().item() == pytest.approx(light.mean().item(), rel=0.05)
    assert dark.std() > 0.2 * dark.mean()


def test_recolouring_darkens_the_skin_against_all_else_by_the_gain_it_claims():
    def contrast(change):
        pictures = views(on_a_blue_wall((190, 140, 115)), change)[0].numpy() / 255
        cheek, wall = (colour.cctf_decoding(pictures[at].mean((1, 2))) for at in (CHEEKS, CORNER))
        return np.log((cheek + 1e-4) / (wall + 1e-4))

    # Less than all of it, because the cameras' shoulders flatten every contrast.
    assert -0.55 < np.median(contrast(-0.5) - contrast(0.0)) < -0.35


def test_undoing_a_recolouring_agrees_with_cie_lightness():
    luminance, change = np.array([8.0, 20, 35]), np.array([0.6, -0.4, 0.1])
    before, after = (colour.lightness(y) for y in (luminance, luminance * np.exp(change)))
    undone = undo_recolouring(torch.tensor(after), torch.tensor(change))
    np.testing.assert_allclose(undone, before, atol=1e-6)


@pytest.mark.parametrize("name", TRUNKS)
@pytest.mark.parametrize("level", [0, 255])
def test_blank_pictures_give_finite_views_and_features(name, level):
    trunk = build_trunk(name).eval()
    crops = torch.full((16, 128, 128, 3), level, dtype=torch.uint8)
    pictures, badness = views(crops, 0.9, trunk.window)
    assert 0 <= pictures.min() <= pictures.max() <= 255 and badness.isfinite().all()
    assert trunk.read(pictures).shape == trunk(crops.float()).shape == (16, trunk.width)
    assert trunk(crops.float()).isfinite().all()


def test_darker_views_count_as_worse_light():
    pictures, badness = views(on_a_blue_wall((190, 140, 115), 400))
    order = pictures[CHEEKS].mean((1, 2)).argsort()
    assert badness[order[:40]].mean() > badness[order[180:220]].mean() + 0.2
