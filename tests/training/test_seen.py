"""People and photos are recognised under other names."""

import hashlib
import shutil

import numpy as np
import pandas as pd
import pytest

from toolkit.data.faces import load_faces
from toolkit.data.manifest import read_manifest
from toolkit.evaluation.evaluate import evaluate
from toolkit.network.people import Seen, remember
from toolkit.studies.cross_validation import make_folds
from toolkit.studies.train import train
from toolkit_export.base.errors import InputError


@pytest.mark.parametrize("version", [1, 2])
def test_names_survive_a_spreadsheet(version):
    names = ["007", "12", "1000", "Zoë", "P-01"]
    hashes = [hashlib.sha256(f"salt{name}".encode()).hexdigest()[:16] for name in names]
    seen = Seen(salt="salt", hashes=hashes) if version == 1 else remember(names)
    assert seen.includes([*names, "7", "7.0", "7,00", "'007", "012", "1E+03", "ZOË", "p-01"]).all()
    assert not seen.includes(["70", "0.7", "1", "100", "Zoe", "P-10"]).any()
    assert remember(names).people != remember(names).people


def test_a_photo_and_its_person_take_under_13_bytes():
    names = [str(number) for number in range(25_000)]
    seen = remember(names, names)
    assert len(seen.model_dump_json()) < 13 * len(names)
    assert seen.includes_photos(names).all()
    assert not seen.includes_photos(f"other {name}" for name in names).any()


@pytest.fixture
def copies(photos, tmp_path):
    """The manifest's rows, and the same photos under other names of files and people."""
    rows = photos[:20]
    images = [shutil.copy(image, tmp_path / f"{n}.png") for n, image in enumerate(rows["image"])]
    return rows, rows.assign(image=images, person=[f"guest-{19 - n}" for n in range(20)])


def test_evaluate_and_fine_tuning_know_renamed_photos(manifest, copies, write_manifest, out):
    train(manifest, out, epochs=1)
    result = evaluate(out, data=(renamed := write_manifest(copies[1])))
    assert (result.seen_people, result.summary.overall.people) == (17, 3)
    with pytest.raises(InputError, match="seen all but 3 of these"):
        train(renamed, out.with_name("tuned"), init=out)


def test_one_photo_under_two_names_stays_in_one_set(copies, write_manifest, out):
    twice = write_manifest(pd.concat(copies))
    model = train(twice, out, epochs=1)
    first, second = (model.has_seen(rows["person"]) for rows in copies)
    assert (first == second).all() and (~first).sum() == 3
    for fold in make_folds(load_faces(read_manifest(twice)), 3, seed=0):
        for part in (fold.training, fold.calibration, fold.test):
            assert len(np.unique(part % 20)) == len(part) / 2
