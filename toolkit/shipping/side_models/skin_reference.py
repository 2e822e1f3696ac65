"""The graph that reads a known surface, in a bundle. Its limits are the skin model's."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.linalg import norm

from toolkit.domain.reference_contract import FAULTS, MAX_FAULT, PAPER_LAB, REFERENCE_CONTRACT
from toolkit.photos.reference import Reference, cut_patch
from toolkit.shipping.limits import LIMITS
from toolkit_export.base.batches import Arrays
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import largest, spread
from toolkit_export.contract import Precision

if TYPE_CHECKING:
    from toolkit_export.pipeline import Exportable

CASES = 48

_SEED = 7_005


def gates(actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
    limits = LIMITS[level]
    change = {name: actual[name] - values for name, values in expected.items()}
    covariance = norm(change["covariance"], axis=(1, 2)) / norm(expected["covariance"], axis=(1, 2))
    faults = {name: abs(change[name] / expected[name].clip(min=MAX_FAULT))[:, 0] for name in FAULTS}
    return [
        *spread("lab", "ΔE", norm(change["lab"], axis=1), limits.lab),
        *spread("covariance", "relative difference", covariance, limits.log_det),
        *(largest(name, "relative difference", faults[name], limits.tie) for name in FAULTS),
    ]


def exportable() -> "Exportable":
    from toolkit.network.reference import SkinReference
    from toolkit_export.pipeline import Exportable

    return Exportable(SkinReference(), REFERENCE_CONTRACT, _cases(), gates, precision="float32")


@cache
def _cases() -> Arrays:
    """Drawn faces with sheets, then each fault and the extremes. The priors are made up."""
    from toolkit.simulator.people import choose_people
    from toolkit.simulator.sheets import FACE, GREY_CARD_LAB, UNDER_CHIN, photograph_with_sheet

    rng = np.random.default_rng(_SEED)
    people = choose_people(CASES, rng)
    sheets = [Reference(UNDER_CHIN, lab) for lab in (PAPER_LAB, GREY_CARD_LAB)] * (CASES // 2)
    image = np.stack(
        [photograph_with_sheet(*pair, rng) for pair in zip(people, sheets, strict=True)]
    )
    patch = np.stack([cut_patch(one, sheets[0], FACE) for one in image])
    patch[-1], patch[-2], patch[-3, :20], patch[-4] = 255, 0, 60, (40, 110, 200)
    image[-2], image[-5], image[-6] = 255, 0, rng.integers(256, size=image.shape[1:])

    sigma = rng.lognormal(np.log([5, 2, 1.5]), 0.5, (CASES, 3))
    axes = np.linalg.qr(np.eye(3) + rng.normal(0, 0.3, (CASES, 3, 3))).Q * sigma[:, None]
    errors = np.matvec(axes, rng.normal(size=(CASES, 3)))
    return {
        "image": image,
        "patch": patch,
        "prior_lab": np.stack([person.lab for person in people]) + errors,
        "prior_covariance": axes @ axes.mT,
        "reference_lab": np.array([sheet.lab for sheet in sheets]),
    }
