"""Grey views of a photo in which a face stands upright at a chosen size."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.photos.align import Pixels

Eyes = tuple[complex, complex]  # left and right, as x + iy
Values = NDArray[np.float32]


class Pyramid:
    """A photo in grey at full, half, quarter size and so on, for quick antialiased views."""

    def __init__(self, pixels: Pixels) -> None:
        self.height, self.width = pixels.shape[:2]
        self._levels = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)]
        while min((finer := self._levels[-1]).shape) >= 16:
            height, width = (side // 2 for side in finer.shape)
            even = finer[: 2 * height, : 2 * width]
            self._levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))

    def view(self, origin: complex, step: complex, size: tuple[int, int]) -> Values:
        """The (width, height) picture whose point p shows the photo's point origin + step * p."""
        step /= 2  # four samples for each pixel
        level = min(max(round(math.log2(abs(step))), 0), len(self._levels) - 1)
        first = (origin + step * (0.5 + 0.5j)) / 2**level - (0.5 + 0.5j)
        step /= 2**level
        samples = cv2.warpAffine(
            self._levels[level],
            np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]]),
            (2 * size[0], 2 * size[1]),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(
            cv2.resize(samples.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        )

    def face(self, eyes: Eyes, distance: float, row: float, size: tuple[int, int]) -> Values:
        """A view with the eyes level on this row, centred and `distance` pixels apart."""
        left, right = eyes
        step = (right - left) / distance
        return self.view((left + right) / 2 - step * complex(size[0] / 2, row), step, size)


def even_contrast(grey: Values, reach: float) -> Pixels:
    """Give every region `reach` pixels across the same brightness and contrast.

    Dark skin, dim light and a bright background then look alike to a detector.
    """
    light = np.log(grey + 8)  # the offset keeps noise in the blacks from counting as contrast
    box = (2 * round(reach / 2) + 1,) * 2
    detail = light - cv2.blur(cv2.blur(light, box), box)
    spread = np.sqrt(abs(cv2.blur(cv2.blur(detail * detail, box), box)))
    evened: Pixels = (128 + 48 * detail / (spread + 0.02)).clip(0, 255).astype(np.uint8)
    return evened
