"""From a manifest to a calibrated, tested checkpoint on disk."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from export.base.console import say
from export.base.errors import InputError
from toolkit.data.faces import Faces, load_faces
from toolkit.data.manifest import read_manifest
from toolkit.evaluation.skill import measure_skill
from toolkit.evaluation.summary import by_group, held_out_summary
from toolkit.network.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from toolkit.network.examples import count, features_of
from toolkit.network.heads import Method
from toolkit.photos.finder import BUILT_IN, Finder
from toolkit.training.destination import check_free, claimed
from toolkit.training.devices import describe, start_accelerator
from toolkit.training.fitting import fit
from toolkit.training.journal import Journal, run_settings
from toolkit.training.plan import Plan, choose_recipe
from toolkit.training.sets import Sets, choose_sets
from toolkit.training.unlabelled import Unlabelled


@dataclass(frozen=True)
class Job:
    """What a run reads and where it writes."""

    data: Path
    out: Path
    unlabelled: Path | str | None = None
    start: Checkpoint | None = None
    finder: Finder = BUILT_IN
    resume: bool = False
    overwrite: bool = False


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
    job = Job(Path(data), Path(out), unlabelled, start, Finder(face_model), resume, overwrite)
    return run(job, plan)


def run(job: Job, plan: Plan) -> Checkpoint | None:
    accelerator, out, start = start_accelerator(), job.out, job.start
    with claimed(out) if accelerator.is_main_process else nullcontext():
        check_free(out, resume=job.resume, overwrite=job.overwrite)
        manifest = read_manifest(job.data)
        listed = None if job.unlabelled is None else read_manifest(job.unlabelled, labelled=False)
        with accelerator.local_main_process_first():
            faces = load_faces(manifest, job.finder)
            others = None if listed is None else load_faces(listed, job.finder)
        sets = choose_sets(faces, others, start, plan.seed)
        training, calibration, others = sets.training, sets.calibration, sets.unlabelled
        pairs = None if others is None else Unlabelled(others, plan.unlabelled_lightness)
        if accelerator.is_main_process:
            sets.announce(describe(accelerator), pairs)
        settings = run_settings(plan, training, start.sha256 if start else "", others)
        journal = Journal(out, settings, accelerator)
        try:
            fitted = fit(training, calibration, plan, unlabelled=pairs, init=start, journal=journal)
        except KeyboardInterrupt:
            if accelerator.is_main_process and journal.path.exists():
                say("Stopped. Repeat the command with --resume to go on after the last epoch.")
            raise
        accelerator.end_training()
        if not accelerator.is_main_process:
            return None
        info = _tested(fitted, sets, faces).info
        check_free(out, resume=True, overwrite=job.overwrite)  # something may have come since
        save_checkpoint(fitted.network, info, out)
        journal.finish()
    if info.skill and info.skill.fault:
        say(info.skill.fault)
    return load_checkpoint(out)


def _tested(model: Checkpoint, sets: Sets, everyone: Faces) -> Checkpoint:
    test, info = sets.test, model.info
    mean, covariance = model.read(features_of(model.network, test, "Testing"))
    uncertain, groups = model.uncertain(mean, covariance), test.rows.get("group")
    sizes = {name: part["person"].nunique() for name, part in by_group(everyone.rows).items()}
    return model.with_info(
        data=info.data.model_copy(update={"test": count(test), "people_per_group": sizes}),
        metrics=held_out_summary(test.lab, mean, covariance, uncertain, test.people, groups),
        skill=measure_skill(test.lab, mean, test.rows["identity"].to_numpy(object)),
        seen=(*info.seen, *sets.memory),
    )
