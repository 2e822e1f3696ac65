"""Per-photo measures of a predicted colour and its Gaussian. Equation numbers are the paper's.

`error` is the measured colour minus the predicted one, (N, 3); `covariance` is (N, 3, 3).
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import special

from toolkit.domain.colour import Floats, squared_mahalanobis

PERCEPTIBLE = 1.0  # ΔE; the E of equation 10
WITHIN_REACH = 0.5  # ΔE beyond an end of the colour bar

_NODES = 20  # per axis of the quadrature in `probability_within`
_TAIL = 6.0  # standard deviations beyond which that quadrature drops the density
_BLOCK = 4096  # photos handled at once where each needs hundreds of temporaries


def delta_e2000(first: Floats, second: Floats) -> Floats:
    """CIEDE2000 between two arrays of Lab colours."""
    from colour.difference import delta_E_CIE2000  # here, since it loads matplotlib

    return np.asarray(delta_E_CIE2000(first, second), dtype=np.float64)


def log_density(error: Floats, covariance: Floats) -> Floats:
    """The logarithm of equation 2."""
    log_det = np.linalg.slogdet(covariance).logabsdet
    distance = squared_mahalanobis(error, covariance)
    return np.asarray(-0.5 * (distance + log_det + 3 * np.log(2 * np.pi)))


def inside_ellipsoid(error: Floats, covariance: Floats, mass: float) -> NDArray[np.bool_]:
    """Whether each error lies in the ellipsoid that holds `mass` of its Gaussian."""
    return np.asarray(squared_mahalanobis(error, covariance) <= special.chdtri(3, 1 - mass))


def probability_within(covariance: Floats, radius: float = PERCEPTIBLE) -> Floats:
    """Equation 10: the Gaussian's mass inside the ball of this radius around its mean."""
    sigma = np.sqrt(np.linalg.eigvalsh(covariance))
    blocks = np.split(sigma, range(_BLOCK, len(sigma), _BLOCK))
    return np.concatenate([_ball_mass(block, radius) for block in blocks])


def _ball_mass(sigma: Floats, radius: float) -> Floats:
    """Slice the ball along the two narrow axes; the chord along the widest is an erf."""
    disc, disc_mass = _slices(np.full(len(sigma), radius), sigma[:, 0])
    chord, chord_mass = _slices(disc, sigma[:, 1, None])
    along_chord = special.erf(chord / (np.sqrt(2) * sigma[:, 2, None, None]))
    return np.asarray((disc_mass * (chord_mass * along_chord).sum(axis=-1)).sum(axis=-1))


def _slices(radius: Floats, sigma: Floats) -> tuple[Floats, Floats]:
    """Gauss-Legendre cuts through a ball: each cut's radius and the normal mass it stands for.

    The cuts lie at radius * sin(angle), which makes the integrand smooth at the ball's edge.
    """
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    radius, sigma = radius[..., None], sigma[..., None]
    last_angle = np.arcsin(np.minimum(1, _TAIL * sigma / radius))
    angle = last_angle * (nodes + 1) / 2
    cut = radius * np.cos(angle)
    density = np.exp(-0.5 * (radius * np.sin(angle) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    return cut, last_angle * weights * cut * density


def main_axis(covariance: Floats) -> Floats | None:
    """Equation 6, with L* not negative; None for an isotropic model, which has no direction."""
    variances, vectors = np.linalg.eigh(covariance)
    if np.allclose(variances[:, 0], variances[:, 2], rtol=1e-6, atol=0):
        return None
    axis = vectors[:, :, 2]
    return np.where(axis[:, :1] < 0, -axis, axis)


def angle_error(error: Floats, axis: Floats) -> Floats:
    """Degrees between the error and the axis, 0-90: an axis has no sign."""
    across = np.linalg.norm(np.cross(error, axis), axis=-1)
    return np.asarray(np.degrees(np.arctan2(across, np.abs((error * axis).sum(axis=-1)))))


def bar_error(lab: Floats, bars: Floats) -> Floats:
    """The ΔE to the measured `lab` when the slider stands at the best point of the colour bar."""
    steps, offsets = np.diff(bars, axis=1), lab[:, None] - bars[:, :-1]
    shares = np.vecdot(offsets, steps) / np.maximum(np.vecdot(steps, steps), np.finfo(float).tiny)
    left = offsets - shares.clip(0, 1)[..., None] * steps
    return np.asarray(np.linalg.norm(left, axis=-1).min(axis=1))


def bar_reaches(lab: Floats, bars: Floats, axis: Floats) -> NDArray[np.bool_]:
    """Whether the slider reaches the point of the axis that is nearest to the measured `lab`.

    A bar that bends, and so comes at least as near to `lab` as that point is, reaches too.
    """
    offsets = lab[:, None] - bars[:, [0, bars.shape[1] // 2, -1]]
    past_first, _, past_last = np.vecdot(offsets, axis[:, None]).T
    between = (past_first >= -WITHIN_REACH) & (past_last <= WITHIN_REACH)
    off_axis = np.linalg.norm(np.cross(offsets[:, 1], axis), axis=-1)
    return np.asarray(between | (bar_error(lab, bars) <= off_axis))


def shade_rank(
    mean: Floats, covariance: Floats | None, shades: Floats, best: NDArray[np.intp]
) -> Floats:
    """The place of shade `best` (1 is first): by likelihood, or by distance given no covariance.

    Shades that tie share the mean of their places.
    """
    ranks = np.empty(len(mean))
    for block, cost in _shade_costs(mean, covariance, shades):
        own = np.take_along_axis(cost, best[block, None], axis=1)
        ranks[block] = (cost < own).sum(axis=1) + ((cost == own).sum(axis=1) + 1) / 2
    return ranks


def nearest_shade(lab: Floats, shades: Floats) -> NDArray[np.intp]:
    """The index of the shade that is nearest to each colour, which an app puts first."""
    return np.concatenate([cost.argmin(axis=1) for _, cost in _shade_costs(lab, None, shades)])


def _shade_costs(
    mean: Floats, covariance: Floats | None, shades: Floats
) -> Iterator[tuple[slice, Floats]]:
    """Squared distances to every shade, in blocks of photos so that memory stays flat."""
    step = max(1, _BLOCK * 64 // len(shades))
    for start in range(0, len(mean), step):
        block = slice(start, start + step)
        offset = shades - mean[block, None]  # (photos, shades, 3)
        weighted = offset if covariance is None else offset @ np.linalg.inv(covariance[block])
        yield block, (weighted * offset).sum(axis=-1)


def error_against_recall(delta_e: Floats, doubt: Floats, recall: Floats) -> Floats:
    """Figure 2: the mean ΔE of the least doubtful photos, for each share of photos kept.

    Photos of equal doubt cannot be told apart, so each counts with their mean error.
    """
    _, level, counts = np.unique(doubt, return_inverse=True, return_counts=True)
    ordered = np.repeat(np.bincount(level, weights=delta_e) / counts, counts)
    kept = np.maximum(1, np.round(recall * len(ordered)).astype(np.intp))
    return np.asarray(np.cumsum(ordered)[kept - 1] / kept)
