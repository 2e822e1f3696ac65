"""Fitting a photo to a network's picture, and the way back."""

import numpy as np
import pytest
from PIL import Image

from toolkit.photos.fitting import fit_photo


def test_the_middle_of_a_photo_keeps_its_proportions():
    photo = np.zeros((100, 300, 3), np.uint8)
    photo[20:80, 90:210] = 255
    assert fit_photo(photo, 20, 40, "middle", 0.5).pixels.min() == 255
    assert np.mean(fit_photo(photo, 50, 100, "middle").pixels > 127) == pytest.approx(0.36)


def test_the_whole_photo_is_scaled_as_pillow_does_and_padded(clean):
    pixels = fit_photo(np.asarray(clean), 180, 200, "whole").pixels
    assert np.abs(pixels[:, 20:180] - np.asarray(clean.reduce(2), float)).max() <= 1
    assert (pixels[:, :20] == 114).all() and (pixels[:, 180:] == 114).all()


@pytest.mark.parametrize(("fit", "crop"), [("whole", 1), ("middle", 1), ("middle", 0.8)])
@pytest.mark.parametrize("size", [(301, 200), (200, 333)])
def test_a_spot_is_found_where_the_photo_has_it(fit, crop, size):
    photo = Image.new("RGB", size)
    photo.paste("red", (110, 120, 130, 140))
    fitted = fit_photo(np.asarray(photo), 64, 72, fit, crop)
    red = fitted.pixels[..., 0] - fitted.pixels[..., 1].astype(float)
    centre = [np.average(each + 0.5, weights=red) for each in np.indices(red.shape)[::-1]]
    assert fitted.in_photo(np.array(centre)) == pytest.approx([120, 130], abs=0.2)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1)])
def test_a_sliver_of_a_photo_still_shows(shape):
    for fit in "whole", "middle":
        assert fit_photo(np.full((*shape, 3), 255, np.uint8), 8, 9, fit).pixels[4, 4, 0] == 255
