import numpy as np
import pytest
import torch

from toolkit.network.reference import SkinReference
from toolkit.network.trunks import TRUNKS
from toolkit.sdk.rules import crop_parts


def samples(window):
    """The most samples that each pixel of the crop ends with."""
    most = np.zeros((128, 128), int)
    for (rows, columns), count in crop_parts(window):
        most[slice(*rows), slice(*columns)] = count
    return most


def test_any_window_and_the_faces_region_are_exact_and_the_rest_is_rough():
    rng = np.random.default_rng(0)
    for _ in range(200):
        rows, columns = (sorted(rng.choice(129, 2, replace=False)) for _ in range(2))
        expected = np.ones((128, 128), int)
        expected[slice(*rows), slice(*columns)] = expected[44:96, 40:88] = 16
        np.testing.assert_array_equal(samples((rows, columns)), expected)


@pytest.mark.parametrize("name", TRUNKS)
def test_neither_a_trunk_nor_the_known_surfaces_graph_reads_a_rough_pixel(name):
    torch.manual_seed(0)
    trunk, image = TRUNKS[name]().eval(), 255 * torch.rand(1, 128, 128, 3)
    rough = samples([(part.start, part.stop) for part in trunk.window]) == 1
    spoilt = image.masked_fill(torch.tensor(rough)[..., None], torch.nan)
    assert torch.equal(trunk(spoilt), trunk(image))
    rest = torch.full((1, 48, 16, 3), 200.0), torch.ones(1, 3), torch.eye(3)[None], torch.ones(1, 3)
    assert torch.equal(*(SkinReference()(one, *rest)["lab"] for one in (spoilt, image)))
