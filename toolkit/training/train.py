"""From a manifest to a calibrated, tested checkpoint on disk."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from export.base.console import say
from export.base.errors import InputError
from toolkit.data.faces import Faces, load_faces
from toolkit.data.identity import by_identity, identify
from toolkit.data.manifest import read_manifest
from toolkit.domain.figures import Skill, Summary
from toolkit.evaluation.skill import measure_skill
from toolkit.evaluation.summary import by_group, held_out_summary
from toolkit.network.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from toolkit.network.examples import count, features_of
from toolkit.network.heads import Method
from toolkit.network.people import remember
from toolkit.photos.finder import Finder
from toolkit.training.destination import check_free, claimed
from toolkit.training.devices import describe, start_accelerator
from toolkit.training.fitting import fit
from toolkit.training.journal import Journal, run_settings
from toolkit.training.plan import Plan, choose_recipe
from toolkit.training.sets import three_sets, without_held_out
from toolkit.training.unlabelled import Unlabelled

STEADY_CALIBRATION = 20  # people


def train(
    data: Path | str,
    out: Path | str,
    *,
    unlabelled: Path | str | None = None,
    unlabelled_lightness: float | None = None,
    method: Method = "euler",
    recipe: str = "default",
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    flag_rate: float = 0.2,
    confidence: bool = False,
    init: Path | str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    seed: int = 0,
    face_model: Path | None = None,
) -> Checkpoint | None:
    """Train on the manifest `data` and write the model to `out`.

    `unlabelled` is a manifest of further photos, which need no readings. `init` is a checkpoint to
    fine-tune, or "starter". A checkpoint at `out` is replaced only with `overwrite`. Under a
    launcher, the first process writes and returns the model, and the others return None. A model
    that does not beat a constant colour raises nothing: read `.info.skill.fault`.
    """
    out = Path(out)
    start = None if init is None else load_checkpoint(None if init == "starter" else Path(init))
    trunk = start.info.architecture.trunk if start else None
    settings = choose_recipe(recipe, epochs, batch_size, learning_rate, trunk)
    plan = Plan(settings, recipe, method, seed, flag_rate, confidence, unlabelled_lightness)
    if unlabelled is None and unlabelled_lightness is not None:
        raise InputError("--unlabelled-lightness describes the people of --unlabelled. Add that.")
    if unlabelled is not None and not settings.augment:
        raise InputError(
            f"--unlabelled learns by augmentation, which the {recipe} recipe lacks. Leave "
            "out one of the two."
        )
    finder, accelerator = Finder(face_model), start_accelerator()
    with claimed(out) if accelerator.is_main_process else nullcontext():
        check_free(out, resume=resume, overwrite=overwrite)
        manifest = read_manifest(Path(data))
        listed = None if unlabelled is None else read_manifest(unlabelled, labelled=False)
        with accelerator.local_main_process_first():
            faces = load_faces(manifest, finder)
            others = None if listed is None else load_faces(listed, finder)
        rows = identify(faces.rows)
        seen = start.seen_rows(rows) if start else np.zeros(len(faces), dtype=bool)
        sets = three_sets(by_identity(rows), seen, seed)
        training, calibration, test = map(faces.subset, sets)
        memory = [remember(photos=rows["content"].drop(index=sets[2]))]
        if others is not None:
            others, trace = without_held_out(others, rows.drop(index=sets[0]))
            memory.append(trace)
        pairs = None if others is None else Unlabelled(others, unlabelled_lightness)
        if accelerator.is_main_process:
            _announce(describe(accelerator), training, calibration, test, pairs)

        journal = Journal(
            out, run_settings(plan, training, start.sha256 if start else "", others), accelerator
        )
        try:
            fitted = fit(training, calibration, plan, unlabelled=pairs, init=start, journal=journal)
        except KeyboardInterrupt:
            if accelerator.is_main_process and journal.path.exists():
                say("Stopped. Repeat the command with --resume to go on after the last epoch.")
            raise
        accelerator.end_training()
        if not accelerator.is_main_process:
            return None
        groups = {name: part["person"].nunique() for name, part in by_group(faces.rows).items()}
        summary = fitted.info.data.model_copy(
            update={"test": count(test), "people_per_group": groups}
        )
        metrics, skill = score_on_test(fitted, test, rows["identity"].to_numpy(object)[sets[2]])
        found = {"data": summary, "metrics": metrics, "skill": skill}
        info = fitted.info.model_copy(update=found | {"seen": (*fitted.info.seen, *memory)})
        check_free(out, resume=True, overwrite=overwrite)  # something may have been put there since
        save_checkpoint(fitted.network, info, out)
        journal.finish()
    if skill.fault:
        say(skill.fault)
    return load_checkpoint(out)


def _announce(
    device: str, training: Faces, calibration: Faces, test: Faces, unlabelled: Unlabelled | None
) -> None:
    learn, tune, judge = count(training), count(calibration), count(test)
    say(
        f"Training on {device} with {learn.people} people ({learn.photos} photos); "
        f"{tune.people} others calibrate and {judge.people} test."
    )
    if unlabelled is not None:
        say(
            f"{len(unlabelled.useful):,} of {len(unlabelled.photos):,} unlabelled photos take "
            "part: those that are well lit, or whose person has another."
        )
    if tune.people < STEADY_CALIBRATION:
        say(f"Under {STEADY_CALIBRATION} people calibrate, so the uncertainty will be rough.")


def score_on_test(
    model: Checkpoint, test: Faces, identities: NDArray[np.object_]
) -> tuple[Summary, Skill]:
    mean, covariance = model.read(features_of(model.network, test, "Testing"))
    uncertain, groups = model.uncertain(mean, covariance), test.rows.get("group")
    summary = held_out_summary(test.lab, mean, covariance, uncertain, test.people, groups)
    return summary, measure_skill(test.lab, mean, identities)
