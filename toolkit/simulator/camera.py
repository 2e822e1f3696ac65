"""Illuminant spectra, sensors, and what a camera's software does to a picture."""

from functools import cache

import colour
import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.domain.colour import Floats, encode
from toolkit.simulator.people import WAVELENGTHS

LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
# Cameras show skin lighter than an instrument reads it, by this much in linear light.
USUAL_EXPOSURE = 1.3
_MIDDLE_GREY = 0.25  # after exposure; the tone curve pivots here
_SHOULDER = 0.7  # above this, highlights roll off towards 1
_LAMPS = ("A", "FL2", "FL7", "FL11", "LED-B1", "LED-B3", "LED-B5", "LED-V1")


def _sampled(spectrum: colour.SpectralDistribution) -> Floats:
    return np.asarray(np.interp(WAVELENGTHS, spectrum.wavelengths, spectrum.values))


@cache
def _illuminant(name: str) -> Floats:
    spectrum = _sampled(colour.SDS_ILLUMINANTS[name])
    return np.asarray(spectrum / spectrum.mean())


@cache
def _srgb_observer() -> Floats:
    """The sensitivities (wavelengths, 3) of a camera that sees linear sRGB exactly."""
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"]
    xyz = observer.values[np.isin(observer.wavelengths, WAVELENGTHS)]
    return np.asarray(xyz @ colour.RGB_COLOURSPACES["sRGB"].matrix_XYZ_to_RGB.T)


@cache
def _chart() -> Floats:
    return np.stack(
        [_sampled(sd) for sd in colour.SDS_COLOURCHECKERS["BabelColor Average"].values()]
    )


def _balanced(reflectance: Floats, illuminant: Floats, sensor: Floats) -> Floats:
    return np.asarray((reflectance * illuminant) @ sensor / (illuminant @ sensor))


def random_illuminant(rng: np.random.Generator) -> Floats:
    """Daylight, a lamp or a mixture of both."""
    daylight = _illuminant(rng.choice(("D50", "D55", "D65", "D75")))
    lamp_share = np.clip(rng.uniform(-0.8, 1.5), 0, 1)
    return np.asarray((1 - lamp_share) * daylight + lamp_share * _illuminant(rng.choice(_LAMPS)))


def random_sensor(rng: np.random.Generator) -> Floats:
    """Red, green and blue sensitivities (wavelengths, 3): lopsided bells with some crosstalk."""
    offset = WAVELENGTHS[:, None] - rng.normal((600, 532, 460), 7)
    below, above = rng.normal(((20, 38, 27), (33, 35, 29)), 4)
    bells = np.exp(-0.5 * (offset / np.where(offset < 0, below, above)) ** 2)
    return np.asarray(bells @ (np.eye(3) + rng.uniform(0, 0.06, (3, 3))))


def seen_colour(reflectance: Floats, illuminant: Floats, sensor: Floats) -> Floats:
    """A surface's linear sRGB (3,) after perfect white balance and the camera's colour matrix.

    The matrix is fitted as makers fit it, on a colour chart in daylight, and keeps white white.
    """
    daylight = _illuminant("D65")
    raw = _balanced(_chart(), daylight, sensor)
    matrix = np.linalg.lstsq(raw, _balanced(_chart(), daylight, _srgb_observer()))[0]
    return np.asarray(_balanced(reflectance, illuminant, sensor) @ (matrix / matrix.sum(0)))


def white_balance_error(illuminant: Floats, rng: np.random.Generator) -> Floats:
    """The gains (3,) that automatic white balance leaves: some of the light's colour, and noise."""
    cast = np.log(illuminant @ _srgb_observer() / (_illuminant("D65") @ _srgb_observer()))
    warmth, tint = rng.normal(0, (0.05, 0.02))
    error = rng.uniform(0, 0.25) * cast + (warmth, tint, -warmth)
    return np.asarray(np.exp(error - error @ LUMINANCE))


def automatic_exposure(skin: Floats, rng: np.random.Generator) -> float:
    """Metering is imprecise, and pulls a face part of the way towards one brightness."""
    pull = (0.25 / (skin @ LUMINANCE)) ** rng.uniform(0, 0.3)
    return float(USUAL_EXPOSURE * pull * rng.lognormal(0, 0.15))


def develop(
    scene: NDArray[np.float32], rng: np.random.Generator, shoulder: float = _SHOULDER
) -> NDArray[np.uint8]:
    """Exposed linear light (H, W, 3) to sRGB, with flare, a tone curve, saturation and noise."""
    light = np.linspace(0, 4, 4096, dtype=np.float32) + rng.uniform(0, 0.006)
    curve = _MIDDLE_GREY * (light / _MIDDLE_GREY) ** rng.uniform(0.95, 1.2)
    rolled = shoulder + (1 - shoulder) * np.tanh((curve - shoulder) / (1 - shoulder))
    levels = encode(np.where(curve > shoulder, rolled, curve)).astype(np.float32)
    toned = levels.take((scene * 1024).astype(np.int32), mode="clip")

    saturation = rng.lognormal(0, 0.2)
    mixing = saturation * np.eye(3) + (1 - saturation) * LUMINANCE
    picture = np.asarray(cv2.transform(toned, mixing), np.float32)
    sharpening = rng.uniform(-0.5, 0.8)  # below zero it blurs
    picture += sharpening * (picture - cv2.GaussianBlur(picture, (5, 5), 1))
    picture += rng.lognormal(1.5, 0.5) * (rng.random(picture.shape, np.float32) - 0.5)
    return np.asarray(np.clip(picture + 0.5, 0, 255), np.uint8)
