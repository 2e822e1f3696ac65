"""The parity gates of the graph that reads a known surface. Its limits are the skin model's."""

from numpy.linalg import norm
from toolkit_export.base.batches import Arrays
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import largest, spread
from toolkit_export.contract import Precision

from toolkit.domain.reference_contract import FAULTS, MAX_FAULT
from toolkit.shipping.limits import LIMITS


def reference_gates(actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
    limits = LIMITS[level]
    change = {name: actual[name] - values for name, values in expected.items()}
    covariance = norm(change["covariance"], axis=(1, 2)) / norm(expected["covariance"], axis=(1, 2))
    faults = {name: abs(change[name] / expected[name].clip(min=MAX_FAULT))[:, 0] for name in FAULTS}
    return [
        *spread("lab", "ΔE", norm(change["lab"], axis=1), limits.lab),
        *spread("covariance", "relative difference", covariance, limits.log_det),
        *(largest(name, "relative difference", faults[name], limits.tie) for name in FAULTS),
    ]
