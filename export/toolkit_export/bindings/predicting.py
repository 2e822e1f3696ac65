"""What a package needs to know to predict for a platform's picture, in any language."""

from dataclasses import dataclass
from typing import Any

from toolkit_export.base.fitting import PADDING, most_samples
from toolkit_export.contract import Contract, Image


@dataclass(frozen=True)
class Predicting:
    fit: dict[str, float]  # the fields of each language's `Fit`
    task: str
    output: str  # the task's main one
    logits: bool  # whether that holds those, and not probabilities
    columns: int  # of a mask or a picture that the model gives


def predicting(contract: Contract) -> Predicting | None:
    """None but for a network that takes one picture and nothing else."""
    stored: dict[str, Any] = contract.metadata
    if "gates" not in stored or [type(each) for each in contract.inputs] != [Image]:
        return None
    gates, (height, width, _) = stored["gates"], contract.inputs[0].shape
    fit = {
        "width": width,
        "height": height,
        "whole": stored.get("fit") == "whole",
        "crop": float(stored.get("crop", 1)),
        "samples": most_samples(height, width),
        "padding": PADDING,
    }
    (shape,) = (each.shape for each in contract.outputs if each.name == gates["output"])
    columns = shape[-2] if gates["task"] == "image" else shape[-1] if shape else 1
    return Predicting(fit, gates["task"], gates["output"], not gates["probabilities"], columns)
