"""The place that a training run writes to: one run at a time, and nothing replaced unasked."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from toolkit.network.checkpoint import CHECKPOINT
from toolkit.training.journal import state_path
from toolkit_export.base.disks import writing_to
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import make_room


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Hold `out` against other runs. The lock lies beside it, so other users and hosts see it."""
    make_room(out)
    place = out.resolve()
    lock = FileLock(place.with_name(f".{place.name}.lock"))
    try:
        with writing_to(out), suppress(NotImplementedError):  # a disk without locks
            lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another training is writing {out}. Wait for it, or choose another --out."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release instead
            Path(lock.lock_file).unlink()
        lock.release()


def check_free(out: Path, *, resume: bool, overwrite: bool) -> None:
    """Refuse to lose a checkpoint or an unfinished run that the user did not give up."""
    is_taken, state = CHECKPOINT.claim(out), state_path(out)
    if state.exists() and not resume:
        raise InputError(
            f"{state} holds an unfinished run. Add --resume to go on with it, or "
            "delete it to start again."
        )
    if is_taken and not overwrite:
        way = (
            f"Move it and repeat the command with --resume to finish the run in {state}"
            if state.exists()
            else "Choose another --out"
        )
        raise InputError(
            f"{out} already holds a checkpoint, which was left alone. {way}, or add --overwrite "
            "to replace it."
        )
