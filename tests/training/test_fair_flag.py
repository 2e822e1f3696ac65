"""The fair flag, on errors drawn from known covariances."""

import numpy as np
import pytest

from toolkit.domain.threshold import threshold_at
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.fused import fuse
from toolkit.training.fair_flag import fair_offsets
from toolkit.training.fitting import fit
from toolkit.training.plan import Plan
from toolkit.training.recipes import Recipe


def draw(people, photos, rng, kept=1.0, tilt=0.06):
    """Predictions keep this share of a person's distance from L* 52; log_det tilts along them."""
    person = np.arange(people).repeat(photos)
    lab = np.c_[rng.uniform(28, 72, people), np.full((people, 2), 14.0)][person]
    sigma = (3.5, 1.5, 2) * np.exp(rng.normal(0, 0.15, (len(lab), 1)))
    predicted = 52 + (lab - 52) * (kept, 1, 1) + sigma * rng.normal(size=lab.shape)
    log_det = 2 * np.log(sigma).sum(1) + tilt * (predicted[:, 0] - 52)
    return lab, predicted, log_det, person.astype(object)


def gap_and_rate(calibration, test, offsets, flag_rate):
    def score(lab, predicted, log_det, _):
        return log_det - threshold_at(predicted[:, 0], 0, offsets)

    flagged = score(*test) > np.quantile(score(*calibration), 1 - flag_rate)
    large = np.linalg.norm(test[0] - test[1], axis=1) > 5
    band = np.digitize(test[0][:, 0], (40, 50, 60))
    return np.ptp([flagged[large & (band == b)].mean() for b in range(4)]), flagged.mean()


@pytest.mark.parametrize("flag_rate", [0.1, 0.2, 0.4])
@pytest.mark.parametrize(("kept", "tilt"), [(1, 0.06), (1, -0.1), (0.7, 0.06), (0.45, 0.12)])
def test_large_errors_are_flagged_alike_in_every_band(kept, tilt, flag_rate):
    rng = np.random.default_rng(0)
    calibration, test = draw(150, 20, rng, kept, tilt), draw(5000, 10, rng, kept, tilt)
    assert gap_and_rate(calibration, test, (), flag_rate)[0] > 0.15
    gap, rate = gap_and_rate(calibration, test, fair_offsets(*calibration, flag_rate), flag_rate)
    assert gap <= 0.15 and rate == pytest.approx(flag_rate, abs=0.03)


def median_gap(people, tilt):
    rng = np.random.default_rng(0)
    test, panels = (
        draw(5000, 10, rng, tilt=tilt),
        (draw(people, 8, rng, tilt=tilt) for _ in range(20)),
    )
    return np.median([gap_and_rate(few, test, fair_offsets(*few, 0.2), 0.2)[0] for few in panels])


def test_a_few_people_suffice_to_remove_a_strong_trend():
    assert median_gap(15, tilt=0.15) <= 0.2


def test_the_priors_keep_a_few_people_from_bending_a_fair_threshold(monkeypatch):
    shrunk = median_gap(6, tilt=0)
    for prior in ("_LIKELY_SLOPE", "_LIKELY_BEND"):
        monkeypatch.setattr(f"toolkit.training.fair_flag.{prior}", 100)
    assert shrunk < 0.75 * median_gap(6, tilt=0)


def test_without_two_bands_of_large_errors_the_threshold_is_flat():
    lab, predicted, log_det, people = draw(50, 4, np.random.default_rng(0))
    assert fair_offsets(lab, lab, log_det, people, 0.2) == ()
    assert fair_offsets(np.full_like(lab, 55), predicted, log_det, people, 0.2) == ()


def test_a_trained_model_has_the_curve_and_its_graph_flags_by_it(examples):
    model = fit(*examples, Plan(Recipe(epochs=1)), init=load_checkpoint())
    pictures, calibration = examples[1].pictures, model.info.calibration
    assert len(calibration.threshold_offsets) > 1
    assert model.uncertain(*model.gaussians(pictures)).mean() == 0.2
    steep = calibration.model_copy(update={"threshold_offsets": ((40.0, -4.0), (65.0, 4.0))})
    bent = model.with_info(calibration=steep)
    flags = bent.uncertain(*bent.gaussians(pictures))
    assert (flags != model.uncertain(*model.gaussians(pictures))).any()
    graph = fuse(bent)
    assert (graph.run(pictures)["uncertain"][:, 0] == flags).all()
    assert graph.contract.metadata["threshold_offsets"] == [[40, -4], [65, 4]]
