"""A network's answer for one photo, in one file a task: its form, its picture and its changes."""

from toolkit.predict.tasks.answer import NetworkAnswer
from toolkit.predict.tasks.classification import Labels
from toolkit.predict.tasks.detection import Boxes
from toolkit.predict.tasks.embedding import Vector
from toolkit.predict.tasks.image import Picture
from toolkit.predict.tasks.keypoints import Points
from toolkit.predict.tasks.segmentation import Mask

ANSWERS: dict[str, type[NetworkAnswer]] = {
    "classification": Labels,
    "embedding": Vector,
    "segmentation": Mask,
    "detection": Boxes,
    "keypoints": Points,
    "image": Picture,
    "tensors": NetworkAnswer,
}
