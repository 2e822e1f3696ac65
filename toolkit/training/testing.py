"""The figures that a checkpoint carries, from people who took no part in making it."""

import numpy as np
import pandas as pd

from toolkit.data.faces import Faces
from toolkit.domain.bands import BANDS, band_of
from toolkit.domain.colour import Floats
from toolkit.domain.verdicts import Verdicts
from toolkit.evaluation.paired import paired_verdicts
from toolkit.evaluation.scoring import Predictions, score
from toolkit.evaluation.skill import measure_skill
from toolkit.evaluation.summary import by_group, summarise
from toolkit.evaluation.truth import truth_of
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.examples import count


def tested(model: Checkpoint, test: Faces, answers: Predictions, everyone: Faces) -> Checkpoint:
    sizes = {name: part["person"].nunique() for name, part in by_group(everyone.rows).items()}
    return model.with_info(
        data=model.info.data.model_copy(update={"test": count(test), "people_per_group": sizes}),
        metrics=summarise(score(truth_of(test, None), answers).photos),
        skill=measure_skill(test.lab, answers.mean, test.rows["identity"].to_numpy(object)),
    )


def verdicts_of(test: Faces, old: Floats, new: Floats) -> Verdicts:
    """Compare two models' colours for the same identified photos."""
    before, after = (np.linalg.norm(test.lab - mean, axis=1) for mean in (old, new))
    pairs = pd.DataFrame({"old": before, "new": after, "person": test.rows["identity"]})
    bands = band_of(test.lab)
    return paired_verdicts(pairs, {BANDS[band]: pairs[bands == band] for band in np.unique(bands)})
