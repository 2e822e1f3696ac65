"""The colour bar, which is the slider's track. The graph and the app packages build the same one.

Each half is a straight line from the predicted colour to an end. That end starts as the paper's,
`BAR_LENGTH` / 2 along the axis, and goes on to `BAR_SIGMAS` σ as far as skin's colours allow.
"""

import numpy as np
from numpy.typing import ArrayLike

from toolkit.domain.colour import Floats
from toolkit.domain.contract import BAR_LENGTH, BAR_SIGMAS, BAR_STEPS
from toolkit_export.contract import Contract

# Deep skin is rare, so a model reads it too light. Between these two predicted L*, the darker half
# lengthens from BAR_SIGMAS to DEEP_SIGMAS.
DEEP_FROM = 50.0
DEEP_BELOW = 45.0
DEEP_SIGMAS = 2.5

# The colours that skin has: limits of a* and b* at four L*, joined by straight lines. They enclose
# the people of assets/skin_spectra.csv but for a few strays.
SKIN_L = (27.0, 45.0, 56.0, 74.0)
SKIN_LEAST_A = (4.0, 7.0, 6.5, 4.0)
SKIN_MOST_A = (6.8, 17.5, 20.0, 12.0)
SKIN_LEAST_B = (3.8, 14.0, 11.0, 7.5)
SKIN_MOST_B = (5.6, 26.5, 27.0, 17.0)


def within_skin(lab: Floats) -> Floats:
    """(..., 3) colours with L*, and then a* and b*, held to their limits."""
    least, most = (
        np.stack([np.interp(lab[..., 0], SKIN_L, part) for part in limits], axis=-1)
        for limits in ((SKIN_L, SKIN_LEAST_A, SKIN_LEAST_B), (SKIN_L, SKIN_MOST_A, SKIN_MOST_B))
    )
    return np.asarray(np.clip(lab, least, most))


def colour_bar(lab: Floats, axis: Floats, sigma: ArrayLike, length: float | None = None) -> Floats:
    """(..., 3) twice and σ along the axis, to (..., steps, 3). With `length`, a straight bar."""
    darker = np.interp(lab[..., 0], (DEEP_BELOW, DEEP_FROM), (DEEP_SIGMAS, BAR_SIGMAS))
    shortest = (length or BAR_LENGTH) / 2
    bar = lab[..., None, :]
    for side, sigmas in (-1, darker), (1, BAR_SIGMAS):
        end = lab + side * shortest * axis
        if length is None:
            reach = np.maximum(sigmas * np.asarray(sigma), shortest)[..., None]
            # A difference, so that a colour outside the limits still gets a bar that starts at it.
            end = end + within_skin(lab + side * reach * axis) - within_skin(end)
        shares = np.maximum(side * np.linspace(-1, 1, BAR_STEPS), 0)
        bar = bar + shares[:, None] * (end - lab)[..., None, :]
    return bar


def colour_at(bar: Floats, position: float) -> Floats:
    """The colour of a (steps, 3) bar at a position of the slider, from -1 to 1."""
    place = (position + 1) / 2 * (len(bar) - 1)
    step = min(int(place), len(bar) - 2)
    return np.asarray(bar[step] + (place - step) * (bar[step + 1] - bar[step]))


def bar_length_of(contract: Contract) -> float | None:
    """The length of a model's fixed bar, or None if its bar follows σ."""
    if "bar_sigmas" in contract.metadata:
        return None
    return float(np.asarray(contract.metadata.get("bar_length", BAR_LENGTH)))
