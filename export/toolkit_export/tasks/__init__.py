"""What a network does. Each task is a subclass of `TaskGates`, in a file of its own.

Nothing here imports PyTorch until a network is exported.
"""

from typing import Any

from pydantic import ValidationError

from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError
from toolkit_export.contract import Contract
from toolkit_export.settings import Task
from toolkit_export.tasks.classification import Classification
from toolkit_export.tasks.detection import Detection
from toolkit_export.tasks.embedding import Embedding
from toolkit_export.tasks.image import Picture
from toolkit_export.tasks.keypoints import Keypoints
from toolkit_export.tasks.segmentation import Segmentation
from toolkit_export.tasks.task import TaskGates
from toolkit_export.tasks.tensors import Tensors

BY_TASK: dict[Task, type[TaskGates]] = {
    "classification": Classification,
    "embedding": Embedding,
    "segmentation": Segmentation,
    "detection": Detection,
    "keypoints": Keypoints,
    "image": Picture,
    "tensors": Tensors,
}


def stored_gates(contract: Contract) -> TaskGates | None:
    """The gates that a network was exported with. Other models have none."""
    if "gates" not in contract.metadata:
        return None
    stored: Any = contract.metadata["gates"]
    try:
        gates = BY_TASK[stored["task"]].model_validate(stored)
    except (ValidationError, KeyError, TypeError):
        raise InputError(
            f"This release cannot read the gates of {contract.name}. Upgrade the toolkit."
        ) from None
    if not all(limits.parts for limits in gates.limits.values()):
        say(
            f"Note: {contract.name} is held to the gates that it was exported with, which can "
            "overlook a wrong channel or a small class. Export it again for today's."
        )
    return gates
