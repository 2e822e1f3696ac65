"""A picture in sRGB, which is judged by ΔE and against the change that the network makes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.linalg import norm
from PIL import Image

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.colour import srgb_to_lab
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import largest, spread
from toolkit_export.contract import Contract, Precision, Tensor
from toolkit_export.settings import NetworkSettings
from toolkit_export.tasks.layouts import Layout
from toolkit_export.tasks.limits import PICTURE_LIMITS, PictureLimits, TaskLimits
from toolkit_export.tasks.outputs import Returned, Shape, first_to_suit
from toolkit_export.tasks.task import Tail, TaskGates, blur

_RANGES = {
    "0-1": "levels from 0 to 1",
    "signed": "levels from -1 to 1",
    "0-255": "levels from 0 to 255",
    "normalised": "levels that are normalised as the input is",
}


class Picture(TaskGates):
    settings = ("layout",)

    limits: Mapping[Precision, PictureLimits] = PICTURE_LIMITS

    @classmethod
    def tail(cls, returned: Sequence[Returned], picture: Shape, told: NetworkSettings) -> Tail:
        needs = "an RGB picture, (1, 3, height, width) or (1, height, width, 3)"
        main = first_to_suit(
            returned, lambda its: len(its.shape) == 3 and 3 in its.shape[::2], "image", needs
        )
        shape, layout = returned[main].shape, Layout(told.layout)
        low, high = np.quantile(returned[main].values, [0.01, 0.99])
        evident = {
            "0-1": -0.15 < low < 0.35 and 0.65 < high < 1.15,
            "signed": -1.15 < low < -0.5 and 0.5 < high < 1.15,
            "0-255": low > -40 and 128 < high < 300,
        }
        mean, std = {
            "0-1": (0, 1),
            "signed": (0.5, 0.5),
            "0-255": (0, 1 / 255),
            "normalised": (told.mean or 0, told.std or 1),
        }[layout.settle(_RANGES, evident)]
        layout.conclude(returned, [main])

        def steps(values: Sequence[Any]) -> dict[str, Any]:
            levels = values[main].reshape(1, *shape)
            levels = levels.permute(0, 2, 3, 1) if shape[0] == 3 else levels
            scale, shift = (levels.new_tensor((255 * np.ones(3) * v).tolist()) for v in (std, mean))
            return {"picture": (levels * scale + shift).clamp(0.0, 255.0)}

        size = (*shape[1:], 3) if shape[0] == 3 else shape
        output = Tensor(name="picture", shape=size, description="sRGB 0-255, in rows from the top")
        return Tail([output], steps, cls(task="image", output="picture"))

    def beside_inputs(
        self, contract: Contract, inputs: Arrays, actual: Arrays, expected: Arrays, level: Precision
    ) -> Iterator[Finding]:
        """A network that enlarges is held to what it adds to plain enlarging."""
        name, (height, width, _) = contract.input_names[0], contract.outputs[0].shape
        pictures = (Image.fromarray(case.astype(np.uint8)) for case in inputs[name])
        scaled = np.array([p.resize((width, height), Image.Resampling.BICUBIC) for p in pictures])
        return super().beside_inputs(contract, {name: scaled}, actual, expected, level)

    def _of_the_task(self, actual: Arrays, expected: Arrays, level: Precision) -> Iterator[Finding]:
        limits = self.limits[level]
        pairs = zip(actual[self.output], expected[self.output], strict=True)
        apart = (norm(srgb_to_lab(a / 255) - srgb_to_lab(b / 255), axis=2) for a, b in pairs)
        means, worst = np.array([(each.mean(), each.max()) for each in apart]).T
        yield from spread(self.output, "ΔE of a picture", means, limits.delta_e)
        yield largest(self.output, "ΔE of a pixel", worst, limits.pixel)

    def _of_output(
        self, name: str, given: Array, wanted: Array, limits: TaskLimits
    ) -> Iterable[Finding]:
        return blur(name, given, wanted, limits)
