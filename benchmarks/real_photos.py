"""How consistent a model is on real photographs, through the product's detection and alignment.

python -m benchmarks.real_photos INDEX [--model MODEL|BUNDLE] [--held-out]

INDEX is a manifest with eye positions, which only place the simulated shadows and tell whether
the right face was found. No photo has an instrument's reading, so nothing here is accuracy.
In the London set, a person's two photos are the neutral and the smiling one.
"""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import typer
from numpy.linalg import norm

import toolkit
from export.base.console import track
from export.contract import Array
from recipes.public_photos import split_portraits
from toolkit.data.faces import Faces, load_faces
from toolkit.data.manifest import EYES, read_manifest
from toolkit.domain.colour import decode, encode
from toolkit.domain.figures import Estimate
from toolkit.evaluation.baselines import cheek_colours
from toolkit.evaluation.consistency import measure_consistency
from toolkit.evaluation.following import measure_following
from toolkit.evaluation.intervals import mean_estimates, statistic_estimate
from toolkit.evaluation.scoring import Predictions
from toolkit.evaluation.summary import by_group
from toolkit.photos.align import Pixels
from toolkit.photos.decode import read_photo
from toolkit.photos.errors import PhotoError
from toolkit.photos.face import Face
from toolkit.photos.finder import BUILT_IN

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


def changed(pixels: Pixels, eyes: Array, change: Change) -> Pixels:
    y, x = np.indices(pixels.shape[:2])
    place = (x + 1j * y - eyes.mean()) / (eyes[1] - eyes[0])
    return encode(change(decode(pixels / 255), place[..., None]))


def found_in_each(pixels: Pixels, eyes: Array) -> Iterator[tuple[str, bool]]:
    def found(picture: Pixels, truth: Array) -> bool:
        largest = BUILT_IN.find(picture)[:1]
        points = [one.face.eyes for one in largest]
        return bool(points) and bool(abs(points[0] - truth).max() < 0.25 * abs(np.diff(truth)[0]))

    yield "as taken", found(pixels, eyes)
    yield "dimmed to 30%", found(changed(pixels, eyes, lambda light, _: 0.3 * light), eyes)
    centre, size = eyes.mean(), (pixels.shape[1], pixels.shape[0])
    for degrees in (-20, 20):
        matrix = cv2.getRotationMatrix2D((centre.real, centre.imag), degrees, 1)
        tilted = cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        turned = centre + (eyes - centre) * cmath.rect(1, -math.radians(degrees))
        yield f"tilted {degrees:+}°", found(np.asarray(tilted, np.uint8), turned)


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
    return row | {f"found {name}": found for name, found in found_in_each(pixels, eyes)}


def consistency_rows(model: toolkit.Model, faces: Faces) -> Iterator[tuple[str, str]]:
    """The measures of `toolkit evaluate`."""
    outputs = model.run(faces.crops(slice(None)))
    predictions = Predictions(outputs["lab"], outputs["covariance"].reshape(-1, 3, 3))
    found = measure_consistency(faces, predictions, cheek_colours(faces)).overall
    yield "Two photos of one person, ΔE", _shown(found.repeat, ".2f")
    yield "Such pairs inside the 90% ellipsoid", _shown(found.pair_coverage_90, ".0%")
    yield "Spread between people, ΔE", _shown(found.spread, ".2f")
    yield "Rank correlation with apparent cheek L*", _shown(found.rank_correlation, ".2f")
    following = measure_following(lambda crops: model.run(crops)["lab"], faces)
    yield "Follows the skin's own L*", _shown(following.overall, ".0%")
    for group, share in following.groups.items():
        yield f"Follows: {group}", _shown(share, ".0%")


def photo_rows(photos: pd.DataFrame) -> Iterator[tuple[str, str]]:
    for name, moved in mean_estimates(photos[[*RELIT]], photos["person"]).items():
        yield f"The same photo relit, ΔE: {name}", f"{moved:.2f}"
    for group, rows in by_group(photos).items():
        yield _against_archive(group, rows.groupby("person")[[*"Lab"]].mean().to_numpy())
    yield "Flagged uncertain, as taken", f"{photos['uncertain'].mean():.0%}"
    for name in BAD:
        yield f"log_det rises: {name}", f"{photos[name].mean():.0%}"
    third = pd.qcut(photos["apparent"], 3, labels=False)
    for name in photos.filter(like="found "):
        darkest, _, lightest = photos[name].groupby(third).mean()
        yield f"Face {name}: darkest, lightest third", f"{darkest:.1%}, {lightest:.1%}"


def _against_archive(group: str, people: Array) -> tuple[str, str]:
    name = f"Group {group} ({len(people)} people)"
    mean = "L* {:.1f}, a* {:.1f}, b* {:.1f}".format(*people.mean(0))
    if group not in ARCHIVE:
        return name, mean
    distance = statistic_estimate(lambda some: float(norm(some.mean(0) - ARCHIVE[group])), people)
    return name, f"{mean}; ΔE {_shown(distance, '.1f')} from the archive's"


def _shown(estimate: Estimate | None, spec: str) -> str:
    return "not measured" if estimate is None else format(estimate, spec)


def main(index: Path, model: Path | None = None, held_out: bool = False) -> None:
    """Print a Markdown table. --held-out takes the portraits that the starter did not learn."""
    manifest = split_portraits(index)[1] if held_out else read_manifest(index, labelled=False)
    if manifest.rows.reindex(columns=EYES).isna().any(axis=None):
        raise typer.BadParameter(f"{index} lacks eye positions. `toolkit evaluate` needs none.")
    loaded, marked = toolkit.load(model), load_faces(manifest)
    rows = marked.rows.assign(apparent=cheek_colours(marked)[:, 0])
    found = load_faces(replace(manifest, rows=manifest.rows.drop(columns=[*EYES])))
    eyes = rows[[*EYES]].to_numpy().reshape(-1, 2, 2) @ (1, 1j)
    photos = track([*zip(rows["image"], eyes, strict=True)], "Judging photos")
    measured = rows.join(pd.DataFrame([measure(loaded, *photo) for photo in photos]))
    table = [*consistency_rows(loaded, found), *photo_rows(measured)]
    print(f"| Measure, on {len(rows)} photos | Value |\n|---|---|")
    for name, value in table:
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    typer.run(main)
