"""Python's program for frame_speed.py, which says what it takes and gives."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
from ai_edge_litert.interpreter import Interpreter

import toolkit
from toolkit.photos.align import MAX_SAMPLES, Pixels, align, resample
from toolkit.photos.face import Face
from toolkit.predict.following import MOST_FOLLOWED
from toolkit.predict.model import load_skin_model
from toolkit_export.base.batches import Array

Route = Callable[[Pixels], tuple[Face, object]]


def turns(
    folder: Path, bundle: Path, width: int, height: int, layout: str, seconds: float
) -> Iterator[str]:
    model, anchors = load_skin_model(bundle), np.loadtxt(folder / "anchors.txt").view(complex)
    assert model.shades, "The bundle needs shades."
    shades, blazeface, resnet = (
        model.shades.lab,
        *(_opened(folder / f"{name}.tflite") for name in ("BlazeFace", "ResNet")),
    )

    def stock(frame: Pixels, samples: int) -> tuple[Face, object]:
        origin, step = (width - height) / 2, height / 128
        view = resample(frame, origin, step, 128, 1) * np.float32(2 / 255) - 1
        boxes, scores = blazeface(view)
        best = scores.argmax()
        face = Face.at(*origin + step * (anchors[best] + boxes[best, 4:8].view(np.complex64)))
        mean = resnet(align(frame, face.left_eye, face.right_eye, samples).astype(np.float32))[0]
        return face, np.linalg.norm(shades - mean, axis=1).argsort()

    def ranked(seen: toolkit.Prediction) -> tuple[Face, object]:
        return seen.crop.face, seen.ranking()

    routes: list[Route] = [
        partial(stock, samples=MAX_SAMPLES),
        partial(stock, samples=1),
        lambda frame: ranked(model.predict(frame)),
        lambda frame: ranked(model.follow(frame)),
    ]
    stored = (np.fromfile(folder / f"{width}-{number}.{layout}", np.uint8) for number in (0, 1))
    frames = [one.reshape(height, width, 4)[..., :3].copy() for one in stored]
    end, count = process_time() + seconds, MOST_FOLLOWED + 1
    while process_time() < end:
        for number, route in enumerate(routes):
            x, y = route(frames[1])[0].left_eye  # warms the caches
            start = process_time()
            for index in range(count):
                route(frames[index % 2])
            yield f"{number} {x} {y} {(process_time() - start) * 1e6 / count}"


def _opened(file: Path) -> Callable[[Array], list[Array]]:
    interpreter = Interpreter(str(file), num_threads=1)
    interpreter.allocate_tensors()
    (given,), outputs = interpreter.get_input_details(), interpreter.get_output_details()

    def run(picture: Array) -> list[Array]:
        interpreter.set_tensor(given["index"], picture[None])
        interpreter.invoke()
        return [interpreter.get_tensor(one["index"])[0] for one in outputs]

    return run
