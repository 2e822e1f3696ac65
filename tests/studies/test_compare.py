import json
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from toolkit.data.cache import comparisons_folder
from toolkit.data.faces import load_faces
from toolkit.data.manifest import read_manifest
from toolkit.network.checkpoint import load_checkpoint
from toolkit.studies import cross_validation
from toolkit.studies.compare import compare


@pytest.fixture(scope="module", autouse=True)
def brief_timing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("toolkit.studies.timing.ROUNDS", 3)
        yield


@pytest.fixture(scope="module")
def run(manifest, shades, tmp_path_factory):
    """The result, its report, and the folder of its networks."""
    report = tmp_path_factory.mktemp("compare") / "report.html"
    earlier = set(comparisons_folder().glob("*"))
    result = compare(manifest, shades=shades, report=report, folds=2, epochs=1)
    [folder] = set(comparisons_folder().glob("*")) - earlier
    return result, report.read_text(encoding="utf-8"), folder


def test_everyone_is_tested_once_by_a_fold_that_never_saw_them(manifest):
    faces = load_faces(read_manifest(manifest))
    folds = cross_validation.make_folds(faces, 5, seed=0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(90))
    for fold in folds:
        sets = [set(faces.people[part]) for part in vars(fold).values()]
        assert sum(map(len, sets)) == len(set.union(*sets)) == 30


def test_each_photo_is_scored_by_the_network_that_has_not_seen_its_person(run, rows):
    result, _, folder = run
    errors = []
    for path in sorted(folder.glob("*-euler.safetensors")):
        model = load_checkpoint(path)
        unseen = rows[~model.has_seen(rows["person"].tolist())]
        mean, _ = model.gaussians(np.stack([Image.open(image) for image in unseen["image"]]))
        errors.append(np.linalg.norm(mean - unseen[["L", "a", "b"]], axis=1).mean())
    assert result.methods["euler"].fold_delta_e == pytest.approx(errors, abs=1e-4)


def test_all_networks_get_the_same_budget(run):
    infos = [load_checkpoint(path).info for path in run[2].glob("fold-1-*.safetensors")]
    methods = {info.architecture.method for info in infos}
    assert methods == {"none", "isotropic", "cholesky", "euler"}
    assert all(
        (info.provenance, info.data) == (infos[0].provenance, infos[0].data) for info in infos
    )


def test_the_table_has_the_shape_of_the_papers(run):
    result, page, _ = run
    scores = {name: method.summary.overall for name, method in result.methods.items()}
    assert len(scores) == 6
    assert scores["none"].delta_e == scores["dropout"].delta_e == scores["sampling-free"].delta_e
    assert [name for name, s in scores.items() if s.log_likelihood is None] == ["none"]
    assert [name for name, s in scores.items() if s.angle is None] == ["none", "isotropic"]
    excess = scores["euler"].delta_e.value / scores["none"].delta_e.value - 1
    assert result.methods["euler"].excess_error.value == pytest.approx(excess)
    assert "Table 2" in page and "Table 3" in page


def test_a_second_run_trains_only_what_is_missing_and_agrees(cli, run, manifest, shades):
    result, _, folder = run
    (folder / "fold-2-cholesky.safetensors").unlink()
    again = cli(
        "compare", "--data", manifest, "--shades", shades, "--folds", 2, "--epochs", 1, "--json"
    )
    assert again.err.count("Training network") == 1
    for name, method in json.loads(again.out)["methods"].items():
        assert method["summary"] == result.methods[name].summary.model_dump()


@pytest.mark.parametrize("change", ["label", "photo", "person", "epochs"])
def test_a_changed_run_does_not_resume_an_old_one(run, rows, write_manifest, monkeypatch, change):
    edits = {
        "label": {"L": rows["L"] + 0.01},
        "photo": {"image": np.roll(rows["image"], 1)},
        "person": {"person": np.roll(rows["person"], 1)},
        "epochs": {},
    }

    monkeypatch.setattr(cross_validation, "_fit_network", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        compare(
            write_manifest(rows.assign(**edits[change])), folds=2, epochs=1 + (change == "epochs")
        )
