"""A model that learned nothing is saved, but passes neither `train` nor `export`."""

import numpy as np
import pytest

from toolkit.data.faces import load_faces
from toolkit.data.manifest import read_manifest
from toolkit.evaluation.scoring import Predictions, Truth, score
from toolkit.evaluation.skill import measure_skill
from toolkit.evaluation.summary import summarise
from toolkit.network.checkpoint import load_checkpoint
from toolkit.shipping.usefulness import require_skill
from toolkit.simulator.people import choose_people
from toolkit_export.base.errors import GateError


def panel(count, rng, photos=4):
    lab = np.array([person.lab for person in choose_people(count, rng)])
    return lab.repeat(photos, axis=0), np.arange(count).repeat(photos).astype(str).astype(object)


def test_a_rough_model_passes_and_lucky_draws_do_not():
    rng, lucky = np.random.default_rng(0), []
    for _ in range(100):
        lab, people = panel(6, rng)
        unrelated = lab.mean(0) + rng.normal(0, (3, 0.5, 0.5), (6, 3)).repeat(4, axis=0)
        skill = measure_skill(lab, unrelated, people)
        if skill.error < skill.constant_error:
            lucky.append(skill.fault)
    assert len(lucky) >= 15 and lucky.count(None) <= 5
    lab, people = panel(15, rng)
    rough = (lab + lab.mean(0)) / 2 + rng.normal(0, (4, 1.5, 2), lab.shape)
    assert measure_skill(lab, rough, people).fault is None
    assert "no better" in measure_skill(lab, lab + 20, people).fault
    assert "too few" in measure_skill(lab[:16], lab[:16], people[:16]).fault


@pytest.mark.parametrize("labels", ["constant", "shuffled"])
def test_meaningless_labels_fail_train_and_export(labels, cli, photos, write_manifest, out):
    rows, bundle = photos[:60].copy(), out.with_name("bundle")
    lab = rows[["L", "a", "b"]].to_numpy()
    rows[["L", "a", "b"]] = lab[0] if labels == "constant" else np.roll(lab, 7, axis=0)
    trained = cli("train", "--data", data := write_manifest(rows), "--out", out, "--epochs", 2)
    assert trained.code == 1 and "constant colour" in trained.err
    assert load_checkpoint(out).info.skill.people == 9
    for extra in ([], ["--data", data]):
        exported = cli("export", out, "--target", "onnx", "--out", bundle, *extra)
        assert exported.code == 1 and "constant colour" in exported.err
    assert not bundle.exists()


def test_true_labels_pass_train_and_export(cli, command, manifest_of, out, tmp_path):
    assert command("--data", manifest_of(range(80)), "--epochs", 2).code == 0
    assert cli("export", out, "--target", "onnx", "--out", tmp_path / "bundle").code == 0


def test_format_1_is_judged_by_its_bands_or_on_photos(manifest_of, repository):
    old = load_checkpoint(repository / "tests/fixtures/checkpoint-1.safetensors")
    require_skill(old, None)
    lab, people = panel(15, np.random.default_rng(0))
    constant = np.broadcast_to(lab.mean(0), lab.shape)
    for readings in (lab, constant):
        metrics = summarise(score(Truth(readings, people), Predictions(constant + 0.1)).photos)
        useless = old.with_info(metrics=metrics)
        with pytest.raises(GateError, match="constant colour"):
            require_skill(useless, None)
    faces = load_faces(read_manifest(manifest_of(range(60))))
    require_skill(useless, faces)
    old.network.head.mean.apply(lambda part: [p.data.zero_() for p in part.parameters()])
    with pytest.raises(GateError, match="no better"):
        require_skill(old, faces)
