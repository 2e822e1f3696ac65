"""From a manifest to a calibrated, tested checkpoint on disk."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError

from toolkit.data.faces import Faces, load_faces
from toolkit.data.manifest import read_manifest
from toolkit.domain.tuning import Step
from toolkit.evaluation.answers import predict_checkpoint
from toolkit.network.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from toolkit.network.heads import Method
from toolkit.photos.finder import BUILT_IN, Finder
from toolkit.studies.ladder import FOLDS
from toolkit.studies.mistakes import likely_mistakes
from toolkit.studies.small_study import SmallStudy, climb
from toolkit.training.destination import check_free, claimed, forget_state
from toolkit.training.devices import start_accelerator
from toolkit.training.journal import state_path
from toolkit.training.plan import STUDY_EPOCHS, Plan, choose_recipe
from toolkit.training.sets import recognised
from toolkit.training.split_run import train_on_split

LARGEST_SMALL_STUDY = 300  # people whom the starting model has not seen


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
    cross_validate: bool | None = None  # None leaves it to the number of people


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
    cross_validate: bool | None = None,
    up_to: Step = "everything",
    resume: bool = False,
    overwrite: bool = False,
    seed: int = 0,
    face_model: Path | None = None,
) -> Checkpoint | None:
    """Train on the manifest `data` and write the model to `out`.

    `unlabelled` is a manifest of further photos, which need no readings. `init` is a checkpoint to
    fine-tune, or "starter". With few people, that is cross-validated, in steps `up_to` the given
    one. A checkpoint at `out` is replaced only with `overwrite`. Under a launcher, the first
    process writes and returns the model, and the others return None. A model that is worse than
    its start, or does not beat a constant colour, raises nothing: read `.info.faults`.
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
    plan = replace(plan, up_to=up_to, study_epochs=epochs or STUDY_EPOCHS)
    if up_to != "everything":
        new_method = start is not None and start.info.architecture.method != method
        if cross_validate is False or unlabelled is not None or new_method:
            raise InputError(
                f"--up-to {up_to} stops before tuning everything, which --no-cross-validate, "
                "--unlabelled and a change of --method all need. Leave out one or the other."
            )
        cross_validate = True
    if cross_validate and start is None:
        raise InputError("--cross-validate and --up-to fine-tune a model. Add --init starter.")
    finder = Finder(face_model)
    job = Job(Path(data), Path(out), unlabelled, start, finder, resume, overwrite, cross_validate)
    return run(job, plan)


def run(job: Job, plan: Plan) -> Checkpoint | None:
    accelerator, out, start = start_accelerator(), job.out, job.start
    with claimed(out) if accelerator.is_main_process else nullcontext():
        check_free(out, resume=job.resume, overwrite=job.overwrite)
        manifest = read_manifest(job.data)
        listed = None if job.unlabelled is None else read_manifest(job.unlabelled, labelled=False)
        with accelerator.local_main_process_first():
            faces = recognised(load_faces(manifest, job.finder), start)
            others = None if listed is None else load_faces(listed, job.finder)
        if start is not None and accelerator.is_main_process:
            for mistake in likely_mistakes(faces, predict_checkpoint(start, faces).mean):
                say(f"Likely mistake: {mistake}")
        try:
            if start is not None and _is_small_study(job, faces):
                model = climb(SmallStudy(start, faces, plan, others, state_path(out)))
            else:
                model = train_on_split(start, faces, plan, others, out)
        except KeyboardInterrupt:
            if accelerator.is_main_process and state_path(out).exists():
                say("Stopped. Repeat the command with --resume to go on after the last epoch.")
            raise
        accelerator.end_training()
        if not accelerator.is_main_process:
            return None
        check_free(out, resume=True, overwrite=job.overwrite)  # something may have come since
        save_checkpoint(model.network, model.info, out)
        forget_state(out)
    for fault in model.info.faults:
        say(fault)
    return load_checkpoint(out)


def _is_small_study(job: Job, faces: Faces) -> bool:
    fresh, state = faces.rows["identity"][~faces.rows["seen"]].nunique(), state_path(job.out)
    if job.cross_validate and fresh < FOLDS:
        raise InputError(
            f"The starting model has not seen {fresh} of these people, and cross-validation needs "
            f"at least {FOLDS} such. Add new people."
        )
    small = job.cross_validate
    if small is None:
        small = FOLDS <= fresh <= LARGEST_SMALL_STUDY
    if state.exists() and state.is_dir() != small:
        raise InputError(
            f"{state} is from a run with --{'no-' if small else ''}cross-validate. Add that, or "
            "delete it to start again."
        )
    return small
