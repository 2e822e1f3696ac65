"""How consistent a model is on real photographs, through the product's detection and alignment.

python -m benchmarks.real_photos INDEX [--model MODEL|BUNDLE] [--held-out]

INDEX is a manifest with eye positions, which only place the simulated shadows and tell whether
the right face was found. No photo has an instrument's reading, so nothing here is accuracy.
"""

import cmath
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import colour
import cv2
import numpy as np
import pandas as pd
import typer
from numpy.linalg import norm
from scipy.stats import bootstrap, spearmanr

import toolkit
from benchmarks.portraits import split_portraits
from export.console import track
from export.contract import Array
from toolkit.data.manifest import EYES, read_manifest
from toolkit.data.simulator.srgb import decode, encode
from toolkit.photos.align import Pixels
from toolkit.photos.decode import read_photo
from toolkit.photos.detect import find_faces
from toolkit.photos.errors import PhotoError
from toolkit.photos.face import Face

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


def apparent_lightness(pixels: Pixels, eyes: Array) -> float:
    """The median L* of two cheek patches."""
    span = eyes[1] - eyes[0]
    half = max(1, round(abs(span) / 8))
    corners = [(round(at.imag) - half, round(at.real) - half) for at in eyes + 0.55j * span]
    patches = np.concatenate([pixels[y : y + 2 * half, x : x + 2 * half] for y, x in corners])
    return float(colour.XYZ_to_Lab(colour.sRGB_to_XYZ(np.median(patches, (0, 1)) / 255))[0])


def found_in_each(pixels: Pixels, eyes: Array) -> Iterator[tuple[str, bool]]:
    def found(picture: Pixels, truth: Array) -> bool:
        largest = find_faces(picture)[:1]
        points = [(complex(*face.left_eye), complex(*face.right_eye)) for face in largest]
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
    row |= {"apparent": apparent_lightness(pixels, eyes), "uncertain": plain.uncertain}
    for name, change in RELIT.items():
        row[name] = norm(predict(changed(pixels, eyes, change)).lab - plain.lab)
    for name, change in BAD.items():
        row[name] = predict(changed(pixels, eyes, change)).log_det > plain.log_det
    return row | {f"found {name}": found for name, found in found_in_each(pixels, eyes)}


def report(photos: pd.DataFrame) -> Iterator[tuple[str, str]]:
    lab = [*"Lab"]
    pairs = [rows[lab].to_numpy() for _, rows in photos.groupby("person") if len(rows) == 2]
    if pairs:
        yield "Two photos of one person, ΔE", f"{np.mean([norm(a - b) for a, b in pairs]):.2f}"
    each = ", ".join(f"{name} {photos[name].mean():.2f}" for name in RELIT)
    yield "The same photo relit, ΔE", f"{photos[[*RELIT]].to_numpy().mean():.2f} ({each})"
    people = photos.groupby("person")[lab].mean()
    yield "Spread between people, ΔE", f"{norm(people - people.mean(), axis=1).mean():.2f}"
    correlation = spearmanr(photos["L"], photos["apparent"]).statistic
    yield "Rank correlation with apparent cheek L*", f"{correlation:.3f}"
    for group, rows in photos.groupby("group") if "group" in photos else ():
        yield _against_archive(str(group), rows.groupby("person")[lab].mean().to_numpy())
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
    if group not in ARCHIVE or len(people) < 2:
        return name, mean

    def distance(chosen: Array) -> float:
        return float(norm(people[chosen].mean(0) - ARCHIVE[group]))

    everyone = np.arange(len(people))
    low, high = bootstrap([everyone], distance, method="percentile", rng=0).confidence_interval
    return name, f"{mean}; ΔE {distance(everyone):.1f} [{low:.1f}, {high:.1f}] from the archive's"


def main(index: Path, model: Path | None = None, held_out: bool = False) -> None:
    """Print a Markdown table. --held-out takes the portraits that the starter did not learn."""
    rows = (split_portraits(index)[1] if held_out else read_manifest(index, labelled=False)).rows
    loaded = toolkit.load(model)
    eyes = rows[[*EYES]].to_numpy().reshape(-1, 2, 2) @ (1, 1j)
    photos = track([*zip(rows["image"], eyes, strict=True)], "Judging photos")
    measured = rows.join(pd.DataFrame([measure(loaded, *photo) for photo in photos]))
    if "pixel_L" in (table := pd.read_csv(index)):  # the set's own reading of the cheeks
        measured["apparent"] = table["pixel_L"].to_numpy()[rows["row"] - 2]
    print(f"| Measure, on {len(rows)} photos | Value |\n|---|---|")
    for name, value in report(measured):
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    typer.run(main)
