"""A simulated photograph of somebody who holds a sheet of paper or a grey card."""

from collections.abc import Sequence

import numpy as np

from toolkit.domain.colour import Floats
from toolkit.domain.reference_contract import PAPER_LAB
from toolkit.photos.align import Pixels
from toolkit.photos.face import Face
from toolkit.photos.reference import Reference
from toolkit.simulator import camera, canvas
from toolkit.simulator.faces import BAD_LIGHT_SHARE, light_falloff, seat
from toolkit.simulator.lighting import badly_lit
from toolkit.simulator.people import WAVELENGTHS, Person

FACE = Face(*((x, canvas.EYES_Y) for x in canvas.EYES_X))
UNDER_CHIN, BESIDE_CHEEK = (46, 115, 36, 12), (4, 56, 12, 36)
GREY_CARD_LAB = (49.5, 0.0, 0.0)

OTHER_LIGHT_SHARE = 0.1  # of sheets, which a second lamp or a shadow reaches and the face not
HDR_SHARE = 0.6  # of cameras, which expose for highlights and then lift the face
_MARGIN = 4  # pixels of sheet around the rectangle
_ROOM = 0.22  # the mean reflectance of all else that is metered


def photograph_with_sheet(
    person: Person,
    reference: Reference,
    rng: np.random.Generator,
    portraits: Sequence[Pixels] = (),
    sensor: Floats | None = None,
) -> Pixels:
    """An aligned picture with paper in the rectangle, or a grey card if that is its colour."""
    sitting = seat(person, rng, portraits, sensor)
    spectrum = {PAPER_LAB: _paper, GREY_CARD_LAB: _grey_card}[reference.lab](rng)
    sheet = camera.seen_colour(spectrum, sitting.illuminant, sitting.sensor) * _light_on_sheet(rng)
    brightness = float(sheet @ camera.LUMINANCE)

    # The meter sees the sheet, which fills a part of the whole photo.
    metered = 1 + rng.uniform(0.05, 0.3) * (brightness / _ROOM - 1)
    exposure = camera.automatic_exposure(sitting.skin, rng) / metered ** rng.uniform(0.3, 1)
    if rng.random() < HDR_SHARE:
        # Local tone mapping brings large areas closer to the face, and keeps their detail.
        sheet *= (brightness / (sitting.skin @ camera.LUMINANCE)) ** -rng.uniform(0, 0.2)
        exposure = min(exposure, rng.uniform(0.7, 1.1) / sheet.max())

    left, top, width, height = reference.rectangle
    across = abs(canvas.X - left - width / 2) < width / 2 + _MARGIN
    down = abs(canvas.Y - top - height / 2) < height / 2 + _MARGIN
    curved = canvas.tinted(np.exp(rng.uniform(0, 0.04) * canvas.mottle(6, rng)), sheet)
    scene = canvas.blend(canvas.reframe(sitting.scene, rng), curved, canvas.ramp(across & down))
    gains = exposure * camera.white_balance_error(sitting.illuminant, rng)
    scene = scene * canvas.tinted(light_falloff(rng), gains)
    picture = camera.develop(scene, rng, shoulder=rng.uniform(0.45, 0.9))
    return badly_lit(picture, rng) if rng.random() < BAD_LIGHT_SHARE else picture


def _paper(rng: np.random.Generator) -> Floats:
    """Brighteners absorb violet, and glow blue as far as the light holds ultraviolet."""
    fibres = rng.normal(0.83, 0.025) * (1 - 0.5 * np.exp(-(WAVELENGTHS - 400) / 12))
    glow = rng.uniform(0, 0.3) * np.exp(-0.5 * ((WAVELENGTHS - 440) / 20) ** 2)
    return np.asarray(fibres + glow)


def _grey_card(rng: np.random.Generator) -> Floats:
    """Nearly flat, with a little sheen."""
    return np.asarray(
        rng.normal(0.18, 0.008) * (1 + rng.normal(0, 0.02) * (WAVELENGTHS - 550) / 150)
    )


def _light_on_sheet(rng: np.random.Generator) -> Floats:
    """Against the light on the face (3,). Part of it comes from one side, so a tilt matters."""
    directed = rng.uniform(0.3, 0.9)
    lamp, tilt = np.radians(rng.normal(0, (25, 15)))
    on_sheet, on_face = (1 - directed + directed * max(np.cos(a), 0) for a in (lamp - tilt, lamp))
    other = rng.random() < OTHER_LIGHT_SHARE
    level, warmth, tint = rng.normal(0, (0.4, 0.15, 0.04) if other else (0.05, 0.015, 0.005))
    return np.asarray(on_sheet / on_face * np.exp(level + np.array([warmth, tint, -warmth])))
