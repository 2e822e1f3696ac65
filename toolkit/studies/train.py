"""From a manifest to a calibrated, tested checkpoint on disk."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from toolkit.data.faces import Faces, load_faces
from toolkit.data.manifest import read_manifest
from toolkit.domain.coverage import covered_by, lacking, name_gaps
from toolkit.evaluation.answers import predict_checkpoint
from toolkit.network.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from toolkit.photos.finder import Finder
from toolkit.settings import TrainSettings
from toolkit.studies.ladder import FOLDS
from toolkit.studies.mistakes import likely_mistakes
from toolkit.studies.small_study import climb
from toolkit.training.destination import check_free, claimed
from toolkit.training.devices import announce, start_accelerator
from toolkit.training.journal import state_path
from toolkit.training.plan import plan_of
from toolkit.training.sets import recognised
from toolkit.training.split_run import train_on_split
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError

LARGEST_SMALL_STUDY = 300  # people whom the starting model has not seen


def train(
    data: Path | str, out: Path | str, settings: TrainSettings | None = None, **keywords: Any
) -> Checkpoint | None:
    """Train on the manifest `data` and write the model to `out`. The keywords are the settings'.

    Under a launcher, the first process writes and returns the model, and the others return None. A
    model that is worse than its start, or does not beat a constant colour, raises nothing: read
    `.info.faults`.
    """
    settings, out, start = TrainSettings.of(settings, **keywords), Path(out), None
    if settings.init is not None:
        start = load_checkpoint(None if settings.init == "starter" else settings.init)
    plan = plan_of(settings, start.info.architecture.trunk if start else None)
    accelerator, finder = start_accelerator(), Finder(settings.face_model)
    with claimed(out) if accelerator.is_main_process else nullcontext():
        check_free(out, resume=settings.resume, overwrite=settings.overwrite)
        manifest = read_manifest(data)
        listed = settings.unlabelled and read_manifest(settings.unlabelled, labelled=False)
        with accelerator.local_main_process_first():
            faces = recognised(load_faces(manifest, finder), start)
            study = start is not None and not _retrains(start, faces, settings)
            others = load_faces(listed, finder) if listed and not study else None
        if start is not None and accelerator.is_main_process:
            for mistake in likely_mistakes(faces, predict_checkpoint(start, faces).mean):
                say(f"Likely mistake: {mistake}")
        try:
            if start is not None and study:
                model = climb(start, faces, plan, settings.up_to or "head")
            else:
                model = train_on_split(start, faces, plan, others, out)
        except KeyboardInterrupt:
            if accelerator.is_main_process and state_path(out).exists():
                say("Stopped. Repeat the command with --resume to go on after the last epoch.")
            raise
        accelerator.end_training()
        if not accelerator.is_main_process:
            return None
        check_free(out, resume=True, overwrite=settings.overwrite)  # something may have come since
        save_checkpoint(model, out)
        if not study:
            state_path(out).unlink(missing_ok=True)
    for fault in model.info.faults:
        say(fault)
    return load_checkpoint(out)


def _retrains(start: Checkpoint, faces: Faces, settings: TrainSettings) -> bool:
    """Whether the whole network is tuned. It forgets whom it is not shown, so it needs all skin."""
    rows, method = faces.rows, start.info.architecture.method
    fresh = rows["identity"][~rows["seen"]].nunique()
    gaps = lacking(covered_by(faces.lab, rows["identity"].to_numpy(object)))
    lacks = f"would ruin the skin that this study lacks ({name_gaps(gaps)})"
    if settings.method != method:
        stops = settings.cross_validate or settings.up_to not in (None, "everything")
        if stops or gaps:
            why = "--cross-validate or --up-to stops before" if stops else lacks
            raise InputError(
                f"A change of --method tunes the whole network, which {why}. Give --method "
                f"{method}, or train without --init."
            )
        return True
    large = settings.up_to == "everything" and fresh > LARGEST_SMALL_STUDY
    asked = large if settings.cross_validate is None else not settings.cross_validate
    if asked and not gaps:
        return True
    if fresh < FOLDS:
        raise InputError(
            f"The starting model has already seen all but {fresh} of these people, and a study "
            f"needs at least {FOLDS} whom it has not. Add new people."
        )
    if asked:
        announce(f"Tuning the whole network {lacks}, so only its last layer is corrected.")
    elif settings.up_to == "everything" or settings.unlabelled or settings.epochs:
        announce(
            "Only the last layer is corrected, which takes no epochs or unlabelled photos. To tune "
            "the whole network, give hundreds of people from dark to light and --no-cross-validate."
        )
    return False
