"""The figures that a checkpoint carries, from people who took no part in making it."""

import numpy as np
import pandas as pd

from toolkit.data.faces import Faces
from toolkit.domain.bands import BANDS, band_of
from toolkit.domain.colour import Floats
from toolkit.domain.figures import Skill
from toolkit.domain.verdicts import Difference, Verdicts
from toolkit.evaluation.paired import paired_verdicts
from toolkit.evaluation.scoring import Predictions, score
from toolkit.evaluation.skill import measure_skill
from toolkit.evaluation.summary import by_group, summarise
from toolkit.evaluation.truth import truth_of
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.examples import count

MOST_LUCK_OF_BETTER = 0.001  # the share of studies with shuffled readings that get so far


def tested(model: Checkpoint, test: Faces, answers: Predictions, everyone: Faces) -> Checkpoint:
    sizes = {name: part["person"].nunique() for name, part in by_group(everyone.rows).items()}
    return model.with_info(
        data=model.info.data.model_copy(update={"test": count(test), "people_per_group": sizes}),
        metrics=summarise(score(truth_of(test, None), answers).photos),
    )


def skill_of(test: Faces, mean: Floats, narrow: bool = False) -> Skill:
    """With `narrow`, the answers must follow the readings, but may keep a bias for such skin."""
    people = test.rows["identity"].to_numpy(object)
    skill = measure_skill(test.lab, mean, people)
    if not narrow:
        return skill
    luck = measure_skill(test.lab, mean + (test.lab - mean).mean(axis=0), people).luck
    return skill.model_copy(update={"narrow": True, "luck": luck})


def verdicts_of(test: Faces, old: Floats, new: Floats, skill: Skill) -> Verdicts:
    """Compare two models' colours for the same identified photos. `skill` is the new one's.

    Moving towards the readings' mean lowers the error whoever they belong to. So "better" also
    takes answers that follow each person's reading.
    """
    before, after = (np.linalg.norm(test.lab - mean, axis=1) for mean in (old, new))
    pairs = pd.DataFrame({"old": before, "new": after, "person": test.rows["identity"]})
    bands = band_of(test.lab)
    found = paired_verdicts(pairs, {BANDS[band]: pairs[bands == band] for band in np.unique(bands)})
    if skill.luck <= MOST_LUCK_OF_BETTER and not skill.fault:
        return found

    def doubted(one: Difference) -> Difference:
        unsure = {"verdict": "cannot tell", "more_people": None}
        return one.model_copy(update=unsure) if one.verdict == "better" else one

    obstacle = (
        "Its error is lower, but its answers are not shown to follow each person's reading. Check "
        "that the readings belong to the photos, and add people, from dark to light."
    )
    return Verdicts(
        overall=doubted(found.overall),
        bands={band: doubted(one) for band, one in found.bands.items()},
        obstacle=obstacle if found.overall.verdict == "better" else None,
    )
