"""Train on one set of people, calibrate on a second and test on a third."""

from pathlib import Path

from toolkit.data.faces import Faces
from toolkit.data.identity import by_identity
from toolkit.domain.coverage import covered_by
from toolkit.domain.tuning import Tuning
from toolkit.evaluation.answers import predict_checkpoint
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.examples import count
from toolkit.network.people import remember
from toolkit.training.devices import announce, describe, start_accelerator
from toolkit.training.fitting import fit
from toolkit.training.journal import Journal, run_settings
from toolkit.training.plan import Plan
from toolkit.training.sets import spare_photos, three_sets
from toolkit.training.testing import skill_of, tested, verdicts_of

STEADY_CALIBRATION = 20  # people


def train_on_split(
    start: Checkpoint | None, faces: Faces, plan: Plan, unlabelled: Faces | None, out: Path
) -> Checkpoint:
    """`faces` come from `recognised`. The run's state and curves are kept beside `out`."""
    rows, accelerator = faces.rows, start_accelerator()
    sets = three_sets(by_identity(rows), rows["seen"].to_numpy(), plan.seed)
    training, calibration, test = map(faces.subset, sets)
    learn, tune, judge = map(count, (training, calibration, test))
    announce(
        f"Training on {describe(accelerator)} with {learn.people} people ({learn.photos} photos); "
        f"{tune.people} others calibrate and {judge.people} test."
    )
    lightness = plan.unlabelled_lightness or training.lab[:, 0].mean()
    lessons, trace = spare_photos(unlabelled, rows.drop(index=sets[0]), lightness)
    if tune.people < STEADY_CALIBRATION:
        announce(f"Under {STEADY_CALIBRATION} people calibrate, so the uncertainty will be rough.")

    settings = run_settings(plan, training, start.sha256 if start else "", unlabelled)
    journal = Journal(out, settings, accelerator)
    model = fit(training, calibration, plan, unlabelled=lessons, init=start, journal=journal)
    answers = predict_checkpoint(model, test)
    skill, tuning = skill_of(test, answers.mean), None
    if start is not None:
        verdicts = verdicts_of(test, predict_checkpoint(start, test).mean, answers.mean, skill)
        covered = covered_by(faces.lab, rows["identity"].to_numpy(object))
        tuning = Tuning(step="everything", verdicts=verdicts, covered=covered)
    memory = remember(photos=rows["content"].drop(index=sets[2]))
    model = model.with_info(skill=skill, tuning=tuning, seen=(*model.info.seen, memory, *trace))
    return tested(model, test, answers, faces)
