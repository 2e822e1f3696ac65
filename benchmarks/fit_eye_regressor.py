"""Fit the built-in detector's eye regressor to drawn faces. It sees no photograph.

python benchmarks/fit_eye_regressor.py
"""

import cmath

import cv2
import numpy as np

from export.base.console import say, track
from toolkit.domain.colour import encode
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.photos.align import Pixels
from toolkit.photos.eyes import WEIGHTS, features, mirror
from toolkit.photos.windows import Pyramid, Values
from toolkit.simulator import canvas
from toolkit.simulator.drawing import draw_head

FACES = 1500
GUESSES = 2  # for each picture and stage
# Each stage's typical error to correct, in eye distances, and its ridge penalty.
STAGES = ((0.13, 40.0), (0.08, 40.0), (0.05, 40.0))


def rough_face(random: np.random.Generator) -> Pixels:
    """A drawn head, bent, blotched and blurred until only what real faces share is left."""
    skin = random.lognormal(-1.6, 0.6) * np.array([1, 0.62, 0.48])
    backdrop = canvas.tinted(np.exp(canvas.mottle(5, random)), [random.lognormal(-1.5, 1)] * 3)
    head = draw_head(skin, random.uniform(0, 0.02), backdrop, random)

    from_eye = np.hypot(abs(canvas.X - canvas.MIDDLE) - SIZE * 0.14, canvas.Y - canvas.EYES_Y)
    loose = canvas.ramp(from_eye / 12)  # bending leaves the eyes in their place
    turn = random.normal(0, 0.07) * (canvas.Y - canvas.EYES_Y)
    stretch = random.normal(0, 0.1) * (canvas.Y - canvas.EYES_Y)
    x = canvas.X - 0.5 + loose * (turn + 1.5 * canvas.mottle(8, random))
    y = canvas.Y - 0.5 + loose * (stretch + 1.5 * canvas.mottle(8, random))
    bent = cv2.remap(head, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    blotches = sum(random.uniform(0, 0.25) * canvas.mottle(n, random) for n in (3, 8, 16, 32))
    lit = cv2.GaussianBlur(bent * np.exp(blotches)[..., None], (0, 0), random.uniform(0.4, 1.6))
    return encode(lit * random.uniform(0.3, 1.3))


def fit_stage(faces: list[Pyramid], stage: int, random: np.random.Generator) -> Values:
    error, penalty = STAGES[stage]
    inputs, shifts = [], []
    left, right = SIZE * complex(*LEFT_EYE), SIZE * complex(*RIGHT_EYE)
    for photo in track(faces * GUESSES, f"Stage {stage + 1}"):
        x, y, scale, turn = random.normal(0, error, 4)
        middle = (left + right) / 2 + (right - left) * complex(x, y) * 0.8
        half = (right - left) / 2 * cmath.exp(complex(scale, 1.2 * turn))
        guess = middle - half, middle + half
        shift = ((np.array([left, right]) - guess) / (2 * half)).view(np.float64)
        inputs.append(features(photo, guess, stage))
        shifts += [shift, mirror(shift)]
    design = np.concatenate(inputs)
    gram = (design.T @ design).astype(np.float64) + penalty * np.eye(design.shape[1])
    return np.linalg.solve(gram, design.T @ np.array(shifts)).astype(np.float32)


def main() -> None:
    random = np.random.default_rng(0)
    faces = [Pyramid(rough_face(random)) for _ in range(FACES)]
    weights = [fit_stage(faces, stage, random) for stage in range(len(STAGES))]
    np.save(WEIGHTS, np.array(weights, np.float16))
    say(f"Wrote {WEIGHTS}.")


if __name__ == "__main__":
    main()
