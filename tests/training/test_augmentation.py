import colour
import numpy as np
import pytest
import torch

from toolkit.network.trunks import TRUNKS, WHOLE, build_trunk
from toolkit.training.augmentation.anatomy import anatomy
from toolkit.training.augmentation.covers import wear_covers
from toolkit.training.augmentation.views import new_views

CPU = torch.device("cpu")
CHEEKS = np.s_[:, 68:76, 42:50, 1]


def on_a_blue_wall(skin, count=200):
    y, x = np.indices((128, 128))
    face = np.hypot((x - 64) / 40, (y - 64) / 56) < 1
    picture = np.where(face[..., None], skin, (60, 90, 140)).astype(np.uint8)
    return torch.tensor(picture).expand(count, -1, -1, -1)


def views(crops, relighting=None, window=WHOLE):
    torch.manual_seed(0)
    return new_views(crops, anatomy(window, CPU), relighting)


def cheek_light(pictures):
    return np.log(colour.cctf_decoding(pictures[CHEEKS].mean((1, 2)).numpy() / 255) + 1e-3)


@pytest.mark.parametrize("skin", [(80, 55, 40), (215, 170, 145)])
def test_views_keep_the_skins_colour_mostly_and_miss_it_far_sometimes(skin):
    own = np.log(colour.cctf_decoding(skin[1] / 255))
    error = cheek_light(views(on_a_blue_wall(skin, 400))) - own
    assert abs(np.median(error)) < 0.1
    assert np.median(abs(error)) < 0.3 and np.quantile(abs(error), 0.98) > 0.9


def test_relighting_moves_the_skin_by_the_gain_it_claims():
    crops = on_a_blue_wall((190, 140, 115))
    change = cheek_light(views(crops, torch.full((200, 3), -0.5))) - cheek_light(views(crops))
    assert np.median(change) == pytest.approx(-0.5, abs=0.03)


def test_covers_fall_on_some_faces_and_spare_the_cheeks():
    torch.manual_seed(0)
    worn = wear_covers(torch.ones(200, 3, 128 * 128), anatomy(WHOLE, CPU))
    covered = ((worn - 1).abs().amax(1) > 0.1).view(-1, 128, 128).float().mean(0)
    for part in (covered[54, 46], covered[91, 64], covered[110, 64], covered[28, 64]):
        assert 0.05 < part < 0.2  # an eye, the lips, the chin, the hairline
    assert covered[74, 46] < 0.02


@pytest.mark.parametrize("name", TRUNKS)
@pytest.mark.parametrize("level", [0, 255])
def test_blank_pictures_give_finite_views_and_features(name, level):
    trunk = build_trunk(name).eval()
    crops = torch.full((16, 128, 128, 3), level, dtype=torch.uint8)
    pictures = views(crops, window=trunk.window)
    assert 0 <= pictures.min() <= pictures.max() <= 255
    assert trunk.read(pictures).shape == trunk(crops.float()).shape == (16, trunk.width)
    assert trunk(crops.float()).isfinite().all()
