"""How well the face finder works, through the product's own search and refusals.

python -m benchmarks.finder [--marked MANIFEST]... [--fairface INDEX]... [--portraits INDEX]
                            [--faceless FOLDER] [--mesh FACE_MESH] [--most N] [--pairs N]
                            [--choosing]

A marked manifest has eye positions, and people whom the finder never trained on: MUCT's or
London's. Of the other sets, only what recipes/train_finder.py left out is used. With --mesh, the
faces are also measured under simulated covers. --choosing takes other FairFace, drawn and faceless
pictures than the published figures do.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd
import typer
from numpy.linalg import norm
from PIL import Image

import toolkit
from recipes.finder import covers
from recipes.finder.heads import FaceMesh, Head
from recipes.finder.scenery import below_the_face, faceless_photos, texture
from recipes.public_photos import split_fairface, split_portraits
from toolkit.data.manifest import EYES, read_manifest
from toolkit.domain.colour import decode, encode
from toolkit.photos.align import Pixels, align
from toolkit.photos.crop import crop_face
from toolkit.photos.decode import read_photo
from toolkit.photos.errors import Refusal, RefusedError
from toolkit.photos.face import MIN_EYE_DISTANCE, Face
from toolkit.photos.finder import BUILT_IN
from toolkit.predict.model import load_skin_model
from toolkit.simulator.faces import drawn_faces
from toolkit_export.base.batches import Array
from toolkit_export.base.console import track

FOUND_WITHIN = 0.25  # eye distances from the marks
DIMMED = 0.3  # of the light
TURNED_EVERY = 3  # photos; a turned one takes several times as long
TEXTURES = 500
PHOTO_SIZES = ((640, 480), (480, 640), (1280, 720), (720, 1280), (800, 800), (1800, 750))
EYE_SHARES = (0.03, 0.3)  # of a composed photo's longer side, for its largest face
SIZE_RATIOS = (0, 0.85, 0.7, 0.5, 0.35, 0.25)
WORN: dict[str, covers.Maker] = {
    "mask": covers.mask,
    "hands": covers.hands,
    "glasses": covers.glasses,
    "beard": covers.beard,
    "headscarf": covers.headscarf,
}

Row = dict[str, object]


def colour_of(model: toolkit.Model, pixels: Pixels) -> Array:
    try:
        return model.predict(pixels).lab
    except RefusedError:
        return np.full(3, np.inf)


def refusal_of(pixels: Pixels) -> Refusal | None:
    try:
        crop_face(pixels)
    except RefusedError as error:
        return error.reason
    return None


def eye_error(pixels: Pixels, marks: Array) -> tuple[float, bool]:
    """In eye distances, NaN for a face that was missed; and whether it was taken for covered."""
    for found in BUILT_IN.find(pixels)[:1]:
        errors = abs(found.face.eyes - marks) / abs(marks[1] - marks[0])
        if errors.max() < FOUND_WITHIN:
            return float(errors.mean()), found.covered
    return np.nan, False


def tilted(pixels: Pixels, marks: Array, degrees: int) -> tuple[Pixels, Array]:
    centre = marks.mean()
    matrix = cv2.getRotationMatrix2D((centre.real, centre.imag), degrees, 1)
    moved = cv2.warpAffine(pixels, matrix, pixels.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved), centre + (marks - centre) * np.exp(-1j * np.radians(degrees))


def measure_photo(model: toolkit.Model, pixels: Pixels, marks: Array, turned: bool) -> Row:
    error, covered = eye_error(pixels, marks)
    dimmed = encode(DIMMED * decode(np.arange(256) / 255))[pixels]
    dim_error, dim_covered = eye_error(dimmed, marks)
    row: Row = {
        "found": not np.isnan(error),
        "found, dimmed": not np.isnan(dim_error),
        "eye error": error,
        "taken for covered": covered,
        "taken for covered, dimmed": dim_covered,
    }
    for degrees in (-20, 20) if turned else ():
        tilted_error, _ = eye_error(*tilted(pixels, marks, degrees))
        row[f"found, tilted {degrees:+}°"] = not np.isnan(tilted_error)
    if turned and np.isfinite(upright := colour_of(model, pixels)).all():
        moved = [norm(colour_of(model, np.rot90(pixels, turns)) - upright) for turns in (1, 2, 3)]
        row["all three turns within ΔE 1"] = max(moved) <= 1
    return row


def measure_covers(head: Head | None, rng: np.random.Generator) -> Row:
    """Masks and hands count where they hide the cheeks, and all count only on a colour photo."""
    row: Row = {}
    if head and refusal_of(head.pixels[..., :3]) != Refusal.NO_COLOUR:
        for name, maker in WORN.items():
            cover, hides = maker(head, rng), maker in (covers.mask, covers.hands)
            if not hides or cover.share_of_cheeks > covers.COVERED_SHARE:
                pixels = covers.wearing(head, cover, rng).pixels[..., :3]
                row[f"gets a colour, simulated {name}"] = refusal_of(pixels) is None
    return row


def report_faces(
    model: toolkit.Model, name: str, rows: pd.DataFrame, mesh: FaceMesh | None
) -> None:
    rng, measured = np.random.default_rng(1), []
    for index in track(range(len(rows)), name):
        photo = rows.iloc[index]
        pixels, marks = read_photo(photo["image"]), photo[[*EYES]].to_numpy(float).view(complex)
        row = measure_photo(model, pixels, marks, index % TURNED_EVERY == 0)
        if mesh:
            row |= measure_covers(mesh.head(pixels, *marks), rng)
        face = Face.at(*marks)
        cheeks = align(pixels, face.left_eye, face.right_eye)[68:80, np.r_[40:52, 76:88]]
        measured.append(row | {"photos": np.median(cheeks @ (0.2126, 0.7152, 0.0722))})
    table = pd.DataFrame(measured, rows.index, dtype=float)
    quarter = pd.qcut(table.pop("photos").groupby(rows["person"]).transform("mean"), 4, False)
    parts = {"all": table, "darkest quarter": table[quarter == 0]}
    parts["lightest quarter"] = table[quarter == 3]
    if "group" in rows:
        parts |= dict(list(table.groupby(rows["group"])))
    columns = [f"{part} ({len(some)})" for part, some in parts.items()]
    shares = {m: [_share(some[m]) for some in parts.values()] for m in table}
    _print([name, *columns], ([f"{m}, of {table[m].count()}", *shares[m]] for m in table))


def head_of(photo: pd.Series, eye_distance: float, margin: float) -> tuple[Image.Image, Array]:
    """A head at this size, with `margin` eye distances to each side of its middle, and its eyes."""
    picture = Image.fromarray(read_photo(photo["image"]))
    marks = photo[[*EYES]].to_numpy(float).view(complex)
    middle, span = marks.mean(), abs(marks[1] - marks[0])
    box = np.array([middle.real, middle.imag] * 2) + span * np.array([-margin, -1.9, margin, 2.8])
    box, scale = box.clip(0, picture.size * 2), eye_distance / span
    width, height = np.rint(scale * (box[2:] - box[:2])).astype(int).tolist()
    head = picture.resize((width, height), box=tuple(box))
    return head, scale * (marks - complex(*box[:2]))


def composed(rows: pd.DataFrame, ratio: float, rng: np.random.Generator) -> tuple[Pixels, Array]:
    """Two people anywhere in a photo, or one if `ratio` is 0, and the larger face's eyes."""
    while True:
        size = PHOTO_SIZES[rng.integers(len(PHOTO_SIZES))]
        largest = max(size) * np.exp(rng.uniform(*np.log(EYE_SHARES)))
        spans = [largest, largest * ratio] if ratio else [largest]
        if min(spans) < MIN_EYE_DISTANCE:
            continue
        people = rows.sample(len(spans), random_state=rng)
        margin = rng.uniform(1, 2)  # at 1, cheek to cheek
        heads = [head_of(people.iloc[index], span, margin) for index, span in enumerate(spans)]
        sizes = np.array([head.size for head, _ in heads])
        for corners in (rng.random((200, *sizes.shape)) * (size - sizes)).astype(int):
            apart = not ratio or (corners + sizes <= corners[::-1]).any()
            if apart and (sizes <= size).all():
                photo = Image.fromarray(texture(rng, 240)).resize(size)
                for (head, _), corner in zip(heads, corners.tolist(), strict=True):
                    photo.paste(head, tuple(corner))
                return np.asarray(photo), heads[0][1] + complex(*corners[0])


def report_pairs(name: str, rows: pd.DataFrame, count: int) -> None:
    """Whether the largest face is read, and all are counted."""
    rng, table = np.random.default_rng(4), []
    for ratio in track(SIZE_RATIOS, name):
        reads = counts = 0
        for _ in range(count):
            pixels, marks = composed(rows, ratio, rng)
            faces, reach = BUILT_IN.find(pixels), FOUND_WITHIN * abs(marks[1] - marks[0])
            if faces and abs(faces[0].face.eyes - marks).max() < reach:
                reads += 1
                counts += len(faces) == 1 + (ratio > 0)
        kind = f"Second face's size {ratio}" if ratio else "One face"
        table.append([kind, str(reads), str(counts)])
    _print([f"{name}, of {count}", "largest read", "and all counted"], table)


def faceless_pictures(
    folder: Path, portraits: Path | None, choosing: bool
) -> Iterator[tuple[str, Pixels]]:
    """All at a camera frame's size, so that no false face escapes by being too small."""

    def frame(pixels: Pixels) -> Pixels:
        scale = 640 / max(pixels.shape)
        size = round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)
        return np.asarray(Image.fromarray(pixels).resize(size))

    for path in faceless_photos(folder, "choosing" if choosing else "measuring"):
        pixels = read_photo(path)
        yield "photos", frame(pixels)
        for half in np.array_split(pixels, 2):
            for quarter in np.array_split(half, 2, axis=1):
                yield "quarters of those photos", frame(quarter)
    rng = np.random.default_rng(2 if choosing else 3)
    for _ in range(TEXTURES // (1 + choosing)):
        yield "textures, text, leaves, noise and walls", frame(texture(rng, 240)[:180])
    for row in split_portraits(portraits)[1].rows.itertuples() if portraits else ():
        lower = below_the_face(
            read_photo(row.image), row.left_eye_y, row.right_eye_x - row.left_eye_x
        )
        yield "portraits from the mouth down", frame(lower)


def report_answers(title: str, pictures: Iterable[tuple[str, Pixels]]) -> None:
    answers = pd.DataFrame((kind, refusal_of(pixels) is None) for kind, pixels in pictures)
    parts = {"all": answers[1]} | dict(list(answers[1].groupby(answers[0])))
    _print(
        [title, "gets a colour"],
        ([kind, f"{some.sum()} of {len(some)}, {some.mean():.2%}"] for kind, some in parts.items()),
    )


def _share(values: pd.Series) -> str:
    return f"{values.mean():.1%}" if values.count() else "none measured"


def _print(header: list[str], rows: Iterable[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def main(
    marked: Annotated[list[Path] | None, typer.Option()] = None,
    fairface: Annotated[list[Path] | None, typer.Option()] = None,
    portraits: Path | None = None,
    faceless: Path | None = None,
    mesh: Path | None = None,
    most: int = 700,
    pairs: int = 40,
    choosing: bool = False,
) -> None:
    """Print Markdown tables."""
    model, marker = load_skin_model(), FaceMesh(mesh) if mesh else None
    for manifest in marked or []:
        rows = read_manifest(manifest, labelled=False).rows[:most]
        report_faces(model, str(manifest), rows, marker)
        report_pairs(str(manifest), rows, pairs)
    if fairface:
        rows = split_fairface(fairface)[1]
        report_faces(model, "FairFace", rows[-most:] if choosing else rows[:most], marker)
        report_pairs("FairFace", rows, pairs)
    if portraits:
        rows = split_portraits(portraits)[1].rows
        report_faces(model, "Portraits", rows, None)
        report_pairs("Portraits", rows, pairs)
    drawn = (("drawn", face) for face in drawn_faces(256, 2 if choosing else 3)[0])
    report_answers("Drawn faces", drawn)
    if faceless:
        pictures = track([*faceless_pictures(faceless, portraits, choosing)], "Faceless pictures")
        report_answers("No face", pictures)


if __name__ == "__main__":
    typer.run(main)
