"""The conversions, against colour-science's."""

import colour
import numpy as np
from numpy.testing import assert_allclose

from toolkit.domain.colour import lab_to_srgb, linear_to_lab, srgb_to_lab

CUBE = np.random.default_rng(0).random((50, 40, 3)) ** 3  # many lie below the curves' knees


def test_srgb_and_linear_light_to_lab():
    assert_allclose(srgb_to_lab(CUBE), colour.XYZ_to_Lab(colour.sRGB_to_XYZ(CUBE)), atol=1e-9)
    bright = 3 * CUBE
    expected = colour.XYZ_to_Lab(colour.RGB_to_XYZ(bright, "sRGB"))
    assert_allclose(linear_to_lab(bright), expected, atol=1e-9)


def test_lab_to_srgb_inside_and_outside_the_gamut():
    lab = CUBE * (120, 160, 160) - (5, 30, 30)
    expected = colour.XYZ_to_sRGB(colour.Lab_to_XYZ(lab)).clip(0, 1)
    assert_allclose(lab_to_srgb(lab), expected, atol=1e-9)
