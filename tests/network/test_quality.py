import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from scipy.signal import convolve2d

from toolkit.network import quality
from toolkit.network.quality import PhotoQuality
from toolkit.network.reference import SkinReference
from toolkit.network.trunks import FACE, TRUNKS
from toolkit.photos.align import align
from toolkit.shipping.side_models import photo_quality


@torch.no_grad()
def judged(crops):
    outputs = PhotoQuality()(torch.tensor(np.float32(crops)))
    return {name: values[:, 0].numpy() for name, values in outputs.items()}


def flaws(crop):
    return {name for name, values in judged([np.uint8(crop)]).items() if values > 1}


@pytest.fixture(scope="module")
def cases():
    return photo_quality.exportable().cases


@pytest.fixture(scope="module")
def face(clean):
    return align(np.asarray(clean), (122, 150), (205, 147))


def test_darkness_and_clipping_are_the_shares_that_counting_gives(cases):
    brightest, outputs = cases[:, 44:96, 40:88].max(axis=3), judged(cases)
    lit, clipped = (np.mean(brightest >= level, axis=(1, 2)) for level in (56, 254))
    np.testing.assert_allclose(outputs["too_dark"], (2 - lit / 0.02).clip(0), atol=1e-4)
    np.testing.assert_allclose(outputs["clipped"], (clipped / 0.2).clip(0, 2), atol=1e-4)


def test_own_colour_is_what_a_least_squares_cubic_leaves(face):
    head = face[40:104, 32:96]
    cells = head.reshape(16, 4, 16, 4, 3).mean(axis=(1, 3)).reshape(-1, 3)
    brightness, *tints = (cells @ np.transpose(quality._OPPONENTS)).T
    left = [t - np.polyval(np.polyfit(brightness, t, 3), brightness) for t in tints]
    blocks = [convolve2d(one.reshape(16, 16), np.full((2, 2), 0.25), "valid") for one in left]
    expected = np.sqrt(np.mean(np.hypot(*blocks) ** 2)) / (brightness.mean() + 25) / 0.0077
    own, _ = quality.OwnColour()(torch.tensor(np.float32(head)).permute(2, 0, 1)[None])
    assert own.item() == pytest.approx(expected, rel=0.02)


def test_each_kind_of_photo_gets_its_own_verdict(face):
    grey = Image.fromarray(face).convert("L")
    assert flaws(face) == flaws(face * (0.35, 0.28, 0.2)) == set()
    assert flaws(face // 6) == flaws(0 * face) == {"too_dark"}
    assert flaws(np.minimum(face * 1.7, 255)) == {"clipped"}
    assert flaws(np.asarray(grey.convert("RGB")) // 5) == {"too_dark", "no_colour"}
    for middle in (128, 128, 128), (160, 115, 80), (80, 130, 170):
        assert flaws(ImageOps.colorize(grey, "black", "white", middle)) == {"no_colour"}


@pytest.mark.parametrize(
    "name",
    [
        "_LIT_LEVEL",
        "_CLIPPED_LEVEL",
        "_VISIBLE_LEVEL",
        "_COLOURED_SPREAD",
        "_LEAST_OWN_COLOUR",
        "_LEAST_CONTRAST",
    ],
)
def test_the_gates_notice_any_rule_whose_limit_has_moved(name, cases, monkeypatch):
    expected, limit = judged(cases), getattr(quality, name)
    monkeypatch.setattr(quality, name, limit + 1 if isinstance(limit, int) else 1.1 * limit)
    assert not all(one.passed for one in photo_quality.gates(judged(cases), expected, "float16"))


def test_the_apps_are_told_the_trunks_window(model):
    assert tuple(slice(*ends) for ends in model.contract.metadata["window"]) == FACE


@pytest.mark.parametrize("name", TRUNKS)
def test_no_graph_reads_beyond_the_window_that_the_apps_resample(name):
    trunk, image = TRUNKS[name]().eval(), 255 * torch.rand(1, 128, 128, 3)
    spoilt = torch.full_like(image, torch.nan)
    spoilt[:, *trunk.window] = image[:, *trunk.window]
    rest = torch.full((1, 48, 16, 3), 200.0), torch.ones(1, 3), torch.eye(3)[None], torch.ones(1, 3)
    for graph in trunk, PhotoQuality(), lambda one: SkinReference()(one, *rest):
        torch.testing.assert_close(graph(spoilt), graph(image), rtol=0, atol=0)
