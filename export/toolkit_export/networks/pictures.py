"""Generated pictures that exercise a vision network, and show nobody.

They follow the "dead leaves" model: overlapping shapes whose sizes obey a power law, which gives
the edges, flat regions and spectrum of natural images. Shading and textures are laid over them.
"""

from functools import lru_cache

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from toolkit_export.base.batches import Array

_SIDE = 384  # of the canvas, which is then scaled


def generated_pictures(count: int, height: int, width: int, seed: int) -> Array:
    """(count, height, width, 3) bytes. A smaller count gives the first of the same pictures."""
    canvases = (_picture(seed, index) for index in range(count))
    return np.array([c.resize((width, height), Image.Resampling.BICUBIC) for c in canvases])


@lru_cache(maxsize=96)
def _picture(seed: int, index: int) -> Image.Image:
    random = np.random.default_rng([seed, index])
    greys = random.uniform(0.05, 0.95, (random.integers(3, 9), 1))
    palette = greys + random.normal(0, random.uniform(0.05, 0.3), (len(greys), 3))
    scene = _leaves(random, palette, int(random.integers(60, 600)), smallest=0.015)
    scene = scene.filter(ImageFilter.GaussianBlur(random.uniform(0, 4)))
    for _ in range(random.integers(1, 4)):  # sharp objects before the softer background
        outline = Image.new("L", scene.size)
        _shape(ImageDraw.Draw(outline), random, random.uniform(0.15, 0.4), 255)
        surface = _stripes(random, palette) if random.random() < 0.3 else None
        scene.paste(surface or _leaves(random, palette[-3:], 300, smallest=0.01), mask=outline)
    light = np.exp(random.normal(0, 0.25) + random.uniform(0.05, 0.35) * _clouds(random))
    return Image.fromarray((np.asarray(scene) * light[..., None]).clip(0, 255).astype(np.uint8))


def _leaves(random: Generator, palette: Array, count: int, smallest: float) -> Image.Image:
    shades = palette[random.integers(len(palette), size=count)] + random.normal(0, 0.06, (count, 1))
    colours = [tuple(colour) for colour in (255 * shades.clip(0, 1)).astype(int).tolist()]
    canvas = Image.new("RGB", (_SIDE, _SIDE), colours[0])
    draw = ImageDraw.Draw(canvas)
    for colour in colours:
        _shape(draw, random, min(smallest / random.uniform(0.01, 1), 0.4), colour)
    return canvas


def _shape(
    draw: ImageDraw.ImageDraw, random: Generator, radius: float, fill: int | tuple[int, ...]
) -> None:
    """A polygon or a lobed blob, stretched and turned."""
    angles = np.linspace(0, 2 * np.pi, random.choice([3, 4, 48, 48]), endpoint=False)
    lobes = 1 + random.uniform(0, 0.3) * np.sin(random.integers(2, 9) * angles)
    outline = lobes * (np.cos(angles) + 1j * random.uniform(0.2, 1) * np.sin(angles))
    centre = complex(*random.uniform(radius / 2, 1 - radius / 2, 2))
    points = _SIDE * (centre + radius * outline * np.exp(2j * np.pi * random.random()))
    draw.polygon([(point.real, point.imag) for point in points], fill)


def _stripes(random: Generator, palette: Array) -> Image.Image:
    rows, columns = np.mgrid[:_SIDE, :_SIDE]
    across, down = random.normal(0, 0.15, 2)
    mix = (1 + np.sin(across * columns + down * rows + _clouds(random)))[..., None] / 2
    first, second = random.permutation(palette.clip(0, 1))[:2]
    return Image.fromarray((255 * (mix * first + (1 - mix) * second)).astype(np.uint8))


def _clouds(random: Generator) -> Array:
    """Noise of unit variance whose amplitude falls with frequency, as a photo's does."""
    frequency = np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE))
    frequency[0, 0] = np.inf
    spectrum = np.fft.rfft2(random.normal(size=(_SIDE, _SIDE)))
    noise = np.fft.irfft2(spectrum / frequency ** random.uniform(1, 1.8))
    clouds: Array = noise / noise.std()
    return clouds
