"""A bundle's model that is not the skin model, loaded and ready for photos."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from toolkit.photos.align import Pixels
from toolkit.photos.errors import PhotoError
from toolkit.photos.fitting import fit_photo
from toolkit.predict.model import pixels_of
from toolkit.predict.tasks import ANSWERS
from toolkit.predict.tasks.answer import NetworkAnswer
from toolkit_export.base.errors import InputError
from toolkit_export.contract import Contract, Image
from toolkit_export.formats.runner import Runner
from toolkit_export.tasks import stored_gates
from toolkit_export.tasks.task import TaskGates


@dataclass(frozen=True, eq=False)
class NetworkModel:
    """Not for use by several threads at once."""

    contract: Contract
    runner: Runner = field(repr=False)

    def __post_init__(self) -> None:
        if [type(each) for each in self.contract.inputs] != [Image]:
            raise InputError(
                f"{self.contract.name} takes {' and '.join(self.contract.input_names)}, which a "
                "photo alone cannot give. `toolkit check` runs it on its reference cases."
            )

    @cached_property
    def gates(self) -> TaskGates | None:
        return stored_gates(self.contract)

    @property
    def task(self) -> str:
        return self.gates.task if self.gates else "tensors"

    def predict(self, photo: Path | str | Pixels) -> NetworkAnswer:
        """Fit a photo file, or upright sRGB pixels, as the model was calibrated, and run it."""
        pixels, (height, width, _) = pixels_of(photo), self.contract.inputs[0].shape
        stored: dict[str, Any] = self.contract.metadata
        fitted = fit_photo(
            pixels, height, width, stored.get("fit", "middle"), stored.get("crop", 1)
        )
        outputs = self.contract.shaped(self.runner(fitted.pixels[None]))
        for name, values in outputs.items():
            if not np.isfinite(values).all():
                raise PhotoError(f"The model's {name} is not finite. Run `toolkit check` on it.")
        own = {t.name: outputs[t.name][0].astype(t.dtype) for t in self.contract.outputs}
        return ANSWERS[self.task](own, self.contract, self.gates, pixels, fitted)
