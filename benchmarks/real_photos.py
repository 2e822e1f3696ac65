"""How a model's answers for real photographs move when the light is changed, or a beard is drawn.

python -m benchmarks.real_photos INDEX [--model MODEL|BUNDLE] [--held-out]

INDEX is a manifest with eye positions, which place the shadows and drawings. No photo has an
instrument's reading, so nothing here is accuracy. `toolkit evaluate` measures consistency between
photos, and benchmarks/finder.py how often a face is found.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from numpy.linalg import norm

import toolkit
from recipes.public_photos import split_portraits
from toolkit.data.faces import load_faces
from toolkit.data.manifest import EYES, read_manifest
from toolkit.domain.colour import decode, encode
from toolkit.evaluation.intervals import mean_estimates, statistic_estimate
from toolkit.evaluation.summary import by_group
from toolkit.photos.align import Pixels
from toolkit.photos.decode import read_photo
from toolkit.photos.errors import PhotoError
from toolkit.photos.face import Face
from toolkit.predict.model import load_skin_model
from toolkit_export.base.batches import Array
from toolkit_export.base.console import track

# Mean face colours of the International Skin Spectra Archive's groups: other people than these.
ARCHIVE = {
    "black": (39.9, 10.2, 14.5),
    "white": (61.5, 12.8, 14.4),
    "east_asian": (59.6, 11.7, 16.1),
    "west_asian": (54.2, 10.4, 17.7),
}

# Linear light and each pixel's place, x + iy in eye distances from between the eyes, to new light.
Change = Callable[[Array, Array], Array]


def _back_light(light: Array, place: Array) -> Array:
    head = np.clip(6 - 5 * np.hypot(place.real / 1.3, (place.imag - 0.2) / 2), 0, 1)
    return np.asarray(light * (0.3 * head + 2.5 * (1 - head)) + 0.01)


RELIT: dict[str, Change] = {
    "x0.6": lambda light, _: light * 0.6,
    "x1.4": lambda light, _: light * 1.4,
    "warm": lambda light, _: light * (1.15, 1, 0.8),
    "cool": lambda light, _: light * (0.87, 1, 1.2),
}
BAD: dict[str, Change] = {
    "back light": _back_light,
    "strong yellow cast": lambda light, _: light * (1.2, 1.05, 0.4),
    "half the face in shadow": lambda light, at: light * np.clip(0.65 + 2 * at.real, 0.3, 1),
    "x0.15 exposure": lambda light, _: light * 0.15,
}


def _oval(place: Array, middle: complex, width: float, height: float) -> Array:
    distance = np.hypot((place - middle).real / width, (place - middle).imag / height)
    return np.asarray(np.clip(0.5 + 25 * height * (1 - distance), 0, 1))


def _painted(colour: tuple[int, int, int], cover: Callable[[Array], Array]) -> Change:
    """Not drawn as training draws them, and blended in levels, as a photo editor blends."""
    return lambda light, at: decode(
        (encode(light) + 0.9 * cover(at) * (np.array(colour) - encode(light))) / 255
    )


def _beard(place: Array) -> Array:
    return np.asarray(_oval(place, 1.4j, 0.87, 0.62) * (1 - _oval(place, 1.14j, 0.3, 0.08)))


WORN: dict[str, Change] = {
    "lipstick": _painted((165, 20, 45), lambda at: _oval(at, 1.14j, 0.47, 0.18)),
    "a dark beard": _painted((40, 30, 26), _beard),
    "a grey beard": _painted((160, 155, 150), _beard),
    "dark glasses": _painted(
        (18, 18, 22), lambda at: _oval(abs(at.real) + 1j * at.imag, 0.5, 0.45, 0.31)
    ),
}
MOVED = 3  # ΔE


def changed(pixels: Pixels, eyes: Array, change: Change) -> Pixels:
    y, x = np.indices(pixels.shape[:2])
    place = (x + 1j * y - eyes.mean()) / (eyes[1] - eyes[0])
    return encode(change(decode(pixels / 255), place[..., None]))


def measure(model: toolkit.Model, image: str, eyes: Array) -> dict[str, object]:
    pixels = read_photo(image)

    def predict(picture: Pixels) -> toolkit.Prediction:
        try:
            return model.predict(picture)
        except PhotoError:  # a missed face is counted apart, and must not hide a hard photo
            return model.predict(picture, Face.at(*eyes))

    plain = predict(pixels)
    row: dict[str, object] = dict(zip("Lab", plain.lab, strict=True))
    row["uncertain"] = plain.uncertain
    for name, change in RELIT.items():
        row[name] = norm(predict(changed(pixels, eyes, change)).lab - plain.lab)
    for name, change in BAD.items():
        row[name] = predict(changed(pixels, eyes, change)).log_det > plain.log_det
    for name, change in WORN.items():
        worn = predict(changed(pixels, eyes, change))
        row[name] = norm(worn.lab - plain.lab) > MOVED
        row[f"{name}, unnoticed"] = row[name] and not (worn.uncertain or worn.advice)
    return row


def photo_rows(photos: pd.DataFrame) -> Iterator[tuple[str, str]]:
    for name, moved in mean_estimates(photos[[*RELIT]], photos["person"]).items():
        yield f"The same photo relit, ΔE: {name}", f"{moved:.2f}"
    for group, rows in by_group(photos).items():
        yield _against_archive(group, rows.groupby("person")[[*"Lab"]].mean().to_numpy())
    yield "Flagged uncertain, as taken", f"{photos['uncertain'].mean():.0%}"
    for name in BAD:
        yield f"log_det rises: {name}", f"{photos[name].mean():.0%}"
    for name in WORN:
        shares = f"{photos[name].mean():.1%}; {photos[f'{name}, unnoticed'].mean():.1%}"
        yield f"Moved by over ΔE {MOVED}; and with no flag or advice: {name}", shares


def _against_archive(group: str, people: Array) -> tuple[str, str]:
    name = f"Group {group} ({len(people)} people)"
    mean = "L* {:.1f}, a* {:.1f}, b* {:.1f}".format(*people.mean(0))
    if group not in ARCHIVE:
        return name, mean
    distance = statistic_estimate(lambda some: float(norm(some.mean(0) - ARCHIVE[group])), people)
    return name, f"{mean}; ΔE {distance:.1f} from the archive's"


def main(index: Path, model: Path | None = None, held_out: bool = False) -> None:
    """Print a Markdown table. --held-out takes the portraits that the starter did not learn."""
    manifest = split_portraits(index)[1] if held_out else read_manifest(index, labelled=False)
    if manifest.rows.reindex(columns=EYES).isna().any(axis=None):
        raise typer.BadParameter(f"{index} lacks eye positions. `toolkit evaluate` needs none.")
    loaded, rows = load_skin_model(model), load_faces(manifest).rows
    eyes = rows[[*EYES]].to_numpy().reshape(-1, 2, 2) @ (1, 1j)
    photos = track([*zip(rows["image"], eyes, strict=True)], "Judging photos")
    measured = rows.assign(**pd.DataFrame([measure(loaded, *photo) for photo in photos]))
    print(f"| Measure, on {len(rows)} photos | Value |\n|---|---|")
    for name, value in photo_rows(measured):
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    typer.run(main)
