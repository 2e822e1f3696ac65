"""A loaded network, with what it tells of its own inputs."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from torch import nn

from toolkit_export.base.errors import InputError, ToolkitError
from toolkit_export.settings import Task

Shape = tuple[int, ...]
Channels = tuple[float, ...]  # red, green and blue, for pixels of 0-1

NOT_THE_USERS = (*map(sysconfig.get_path, ("stdlib", "purelib")), str(Path(__file__).parent), "<")


@dataclass(frozen=True)
class Network:
    module: nn.Module
    name: str
    input_names: tuple[str, ...] = ()  # in the order of its arguments
    shapes: tuple[Shape, ...] = ()  # of example inputs, without the batch axis
    fixed: bool = False  # whether it takes those shapes only
    mean: Channels | None = None
    std: Channels | None = None
    crop: float = 1  # the share of a photo's sides that it expects to see
    labels: list[str] = field(default_factory=list)
    sha256: str | None = None  # of its file
    keywords: tuple[str, ...] = ()  # its arguments that are given by name only
    task: Task | None = None  # where a hub tells it


@contextmanager
def users_code(doing: str, advice: str = "") -> Iterator[None]:
    """Whatever the block raises becomes an error that gives the cause and the user's last line."""
    try:
        yield
    except ToolkitError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(NOT_THE_USERS)]
        where = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        message = f"{doing} failed{where}: {type(error).__name__}: {cause}. {advice}"
        raise InputError(message.rstrip()) from error
