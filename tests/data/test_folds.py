import numpy as np
import pandas as pd

from toolkit.data.folds import fold_people


def test_folds_keep_people_whole_and_share_out_the_few_dark_ones():
    rng = np.random.default_rng(0)
    lightness = np.r_[rng.uniform(28, 38, 20), rng.uniform(50, 70, 180)]
    person = rng.permutation(np.repeat(np.arange(200), rng.integers(1, 5, 200)))
    rows = pd.DataFrame({"person": person.astype(str), "L": lightness[person]})
    folds = [set(person[positions]) for positions in fold_people(rows, 5, seed=1)]
    assert sorted(one for fold in folds for one in fold) == list(range(200))
    assert [len(fold) for fold in folds] == [40] * 5
    assert [sum(one < 20 for one in fold) for fold in folds] == [4] * 5
