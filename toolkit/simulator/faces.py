"""One simulated photograph of a measured person: scene, light and camera together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from toolkit.domain.contract import SIZE
from toolkit.simulator import camera, canvas
from toolkit.simulator.canvas import MIDDLE, Layer
from toolkit.simulator.drawing import draw_head
from toolkit.simulator.lighting import badly_lit
from toolkit.simulator.people import Person, choose_people
from toolkit.simulator.portrait import recolour_portrait

# The instrument's reading includes what the surface mirrors. A photo shows that as highlights.
SPECULAR_REFLECTANCE = 0.025
PORTRAIT_SHARE = 0.75  # of photos, when there are portraits
BAD_LIGHT_SHARE = 0.05
_PEOPLE_DRAWN = 280  # the most that the archive gives with every step of lightness equally full


class Sitting(NamedTuple):
    """A person before a camera, ahead of exposure and white balance."""

    illuminant: NDArray[np.float64]
    sensor: NDArray[np.float64]
    skin: NDArray[np.float64]  # its diffuse colour, in linear sRGB
    scene: Layer


def photograph(
    person: Person,
    rng: np.random.Generator,
    portraits: Sequence[NDArray[np.uint8]] = (),
    sensor: NDArray[np.float64] | None = None,
) -> NDArray[np.uint8]:
    """An aligned picture (SIZE, SIZE, 3), by a random camera unless `sensor` is given."""
    illuminant, _, skin, scene = seat(person, rng, portraits, sensor)
    gains = camera.automatic_exposure(skin, rng) * camera.white_balance_error(illuminant, rng)
    light = canvas.tinted(light_falloff(rng), gains)
    picture = camera.develop(canvas.reframe(scene, rng) * light, rng)
    return badly_lit(picture, rng) if rng.random() < BAD_LIGHT_SHARE else picture


def seat(
    person: Person,
    rng: np.random.Generator,
    portraits: Sequence[NDArray[np.uint8]],
    sensor: NDArray[np.float64] | None,
) -> Sitting:
    illuminant = camera.random_illuminant(rng)
    if sensor is None:
        sensor = camera.random_sensor(rng)
    skin = camera.seen_colour(person.reflectance - SPECULAR_REFLECTANCE, illuminant, sensor)
    skin = np.maximum(skin, 0.003)
    gloss = SPECULAR_REFLECTANCE * rng.uniform(0.1, 1)

    if portraits and rng.random() < PORTRAIT_SHARE:
        template = portraits[int(rng.integers(len(portraits)))]
        scene = recolour_portrait(template, skin, gloss, _backdrop(rng), rng)
    else:
        scene = draw_head(skin, gloss, _backdrop(rng), rng)
    return Sitting(illuminant, sensor, skin, scene)


def light_falloff(rng: np.random.Generator) -> Layer:
    """Light grows towards one side of the frame."""
    across, down = rng.normal(0, (0.25, 0.15)).tolist()
    falloff = np.exp(across * (canvas.X / MIDDLE - 1)) * np.exp(down * (canvas.Y / MIDDLE - 1))
    return np.asarray(falloff)


def drawn_faces(count: int, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """Aligned pictures (count, SIZE, SIZE, 3) of nobody, and their skin's Lab (count, 3)."""
    rng = np.random.default_rng(seed)
    chosen = choose_people(_PEOPLE_DRAWN, rng)
    people = [chosen[index % len(chosen)] for index in range(count)]
    pictures = np.stack([photograph(person, rng) for person in people])
    return pictures, np.stack([person.lab for person in people])


def _backdrop(rng: np.random.Generator) -> Layer:
    """A pale wall half of the time, else any colour; with things in front of it, or none."""

    def any_colour() -> NDArray[np.float64]:
        return np.minimum(rng.lognormal(-1.7, 0.9) * rng.lognormal(0, 0.35, 3), 1.5)

    wall = rng.lognormal(-0.7, 0.3) * rng.lognormal(0, 0.04, 3)
    shade = np.exp(rng.uniform(0, 0.15) * canvas.mottle(3, rng))
    backdrop = canvas.tinted(shade, wall if rng.random() < 0.5 else any_colour())
    for _ in range(rng.choice((0, 0, 1, 3, 6))):
        x, y = rng.uniform(0, SIZE, 2)
        width, height = rng.lognormal(3, 0.8, 2)
        thing = canvas.ellipse(x, y, width, height, edge=rng.uniform(1, 8))
        backdrop = canvas.paint(backdrop, any_colour(), thing)
    return backdrop
