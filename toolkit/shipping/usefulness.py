"""The gate on the model itself: a faithful copy of a model that learned nothing is no pass."""

import numpy as np

from toolkit.data.faces import Faces
from toolkit.domain.bands import BANDS, band_of
from toolkit.domain.figures import FEWEST_PEOPLE, Summary
from toolkit.evaluation.skill import measure_skill
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.examples import features_of
from toolkit.simulator.people import archive
from toolkit_export.base.errors import GateError

LEAST_FOLLOWED = 1 / 3  # of the differences in L* between bands; a constant follows none


def require_skill(checkpoint: Checkpoint, unseen: Faces | None) -> None:
    """Raise a `GateError` unless the model beats a constant colour.

    `unseen` are the user's photos of people whom it has not seen. With readings, they decide for
    a checkpoint that stores no comparison, or one that failed on fewer people.
    """
    info = checkpoint.info
    if checkpoint.is_starter or (info.skill and not info.skill.fault):
        return
    needed = max(FEWEST_PEOPLE, info.skill.people + 1 if info.skill else 0)
    if unseen is not None and unseen.labelled and len(set(unseen.people)) >= needed:
        mean, _ = checkpoint.read(features_of(checkpoint.network, unseen, "Testing"))
        fault = measure_skill(unseen.lab, mean, unseen.people).fault
    elif info.skill:
        fault = info.skill.fault
    else:
        fault = _fault_in_bands(info.metrics) if info.metrics else None
    if fault:
        raise GateError(
            f"{fault} Nothing was exported. To test it afresh, give --data with the readings of "
            f"{needed} or more people whom it has not seen."
        )


def _fault_in_bands(metrics: Summary) -> str | None:
    """Format 1 stores each band's bias in L*. A constant's falls as far as the band's L* rises."""
    if len(metrics.bands) < 2:
        return (
            "This model's test people all lie in one skin-tone band, so its figures do not show "
            "that it beats a constant colour."
        )
    skin = np.array([person.lab for person in archive()])
    typical = [skin[band_of(skin) == BANDS.index(name), 0].mean() for name in metrics.bands]
    bias = [scores.lightness_bias.value for scores in metrics.bands.values()]
    weights = np.sqrt([scores.people for scores in metrics.bands.values()])
    followed = 1 + np.polyfit(typical, bias, 1, w=weights)[0]
    if followed >= LEAST_FOLLOWED:
        return None
    return (
        f"This model's answers follow {max(followed, 0):.0%} of the differences in lightness "
        f"between its test people's bands. Under {LEAST_FOLLOWED:.0%}, that does not show that it "
        "beats a constant colour. Check that the readings belong to the photos."
    )
