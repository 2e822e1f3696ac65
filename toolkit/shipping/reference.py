"""The graph that reads a known surface as a bundle's third model, and the cases that judge it."""

from functools import cache

import numpy as np
from toolkit_export.base.batches import Arrays
from toolkit_export.pipeline import Exportable

from toolkit.domain.reference_contract import PAPER_LAB, REFERENCE_CONTRACT
from toolkit.network.reference import SkinReference
from toolkit.photos.reference import Reference, cut_patch
from toolkit.shipping.reference_gates import reference_gates
from toolkit.simulator.people import choose_people
from toolkit.simulator.sheets import FACE, GREY_CARD_LAB, UNDER_CHIN, photograph_with_sheet

CASES = 48

_SEED = 7_005


def exportable_reference() -> Exportable:
    return Exportable(
        SkinReference(), REFERENCE_CONTRACT, _cases(), reference_gates, precision="float32"
    )


@cache
def _cases() -> Arrays:
    """Drawn faces with sheets, then each fault and the extremes. The priors are made up."""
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
