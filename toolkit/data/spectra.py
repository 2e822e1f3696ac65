"""Reflectance, which does not depend on an instrument's illuminant or observer, to Lab."""

import numpy as np
from numpy.typing import NDArray

WAVELENGTHS = range(400, 701, 10)  # nm
REFLECTANCE = tuple(f"{wavelength} nm" for wavelength in WAVELENGTHS)


def lab_of(reflectance: NDArray[np.float64]) -> NDArray[np.float64]:
    """(N, 31) reflectance, 0-1, as CIE L*a*b* for D65 and the 2° observer, by ASTM E308."""
    import colour  # takes a second, which sheets of Lab should not pay

    bands = colour.MultiSpectralDistributions(np.eye(len(WAVELENGTHS)), list(WAVELENGTHS))
    with colour.utilities.suppress_warnings(colour_runtime_warnings=True):  # about trimmed ranges
        weights = colour.msds_to_XYZ(
            bands,
            colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"],
            colour.SDS_ILLUMINANTS["D65"],
        )
    white = colour.XYZ_to_xy(weights.sum(axis=0))
    return np.asarray(colour.XYZ_to_Lab(reflectance @ weights / 100, white))
