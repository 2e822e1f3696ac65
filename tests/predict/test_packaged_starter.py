"""With no path, `toolkit.load` runs the starter's packaged file."""

import numpy as np

import toolkit
from toolkit.assets import STARTER
from toolkit.shipping.skin_gates import skin_gates
from toolkit.simulator.faces import drawn_faces


def test_it_is_the_checkpoints_graph(shades):
    """If this fails, run `python -m recipes.package_graphs`."""
    packaged, checkpoint = toolkit.load(shades=shades), toolkit.load(STARTER, shades)
    assert packaged.colour_id == checkpoint.colour_id and packaged.is_starter
    assert toolkit.load().contract == toolkit.load(STARTER).contract
    crops, _ = drawn_faces(8, 0)
    actual, expected = packaged.run(crops), checkpoint.run(crops)
    findings = skin_gates(checkpoint.contract)(actual, expected, "float32")
    assert [str(finding) for finding in findings if not finding.passed] == []
    np.testing.assert_allclose(actual["shade_score"], expected["shade_score"], rtol=1e-3)
