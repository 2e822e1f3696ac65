"""Whole photos and camera frames, for which every language must give Python's answer."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image, ImageOps

import toolkit
from toolkit.simulator.faces import drawn_faces
from toolkit.simulator.scenes import masked, placed, room, selfie

HEAD_EYES = (122.0, 150.0), (205.0, 147.0)
LUMA = {"601": (0.299, 0.114), "709": (0.2126, 0.0722)}  # red's and blue's share


@cache
def whole_photos():
    """Upright RGB pixels by name: every stage of the search, piece of advice and refusal."""
    rng = np.random.default_rng(0)
    portrait = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False))
    head, faces = np.asarray(portrait.crop((100, 40, 421, 399))), drawn_faces(8, 3)[0]
    grey = head.mean(axis=2, keepdims=True)
    two = placed(faces[3], placed(faces[4], room(480, 320, rng), 110 + 150j, 1.3), 340 + 160j, 1.8)
    company = Image.new("RGB", (800, 450), (120, 125, 128))  # the second sweep finds the smaller
    company.paste(Image.fromarray(head), (40, 50))
    company.paste(Image.fromarray(head).resize((122, 136)), (600, 40))
    return {
        "portrait": np.asarray(portrait),
        "head": head,
        **{f"drawn-{index}": selfie(faces[index], rng) for index in range(3)},
        **{f"turned-{turns}": np.rot90(head, turns).copy() for turns in (1, 2, 3)},
        "tilted": placed(faces[5], room(320, 240, rng), 150 + 125j, 1.3 + 0.6j),
        "two-faces": two,
        "company": np.asarray(company),
        "far": placed(faces[6], room(640, 480, rng), 500 + 130j, 0.9),
        "large": placed(faces[7], room(2100, 1300, rng), 1040 + 1020j, 1.6),
        "dark": head // 6,
        "clipped": np.uint8(np.minimum(head * 1.7, 255)),
        "grey": np.uint8(grey * (1, 1, 1)),
        "sepia": np.uint8(grey * (1, 0.86, 0.68)),
        "small": np.asarray(Image.fromarray(head).reduce(5)),
        "masked": selfie(masked(faces[0], (150, 200, 230)), rng),
        "room": room(200, 150, rng),
        "grey-room": room(200, 150, rng)[..., [1, 1, 1]].copy(),
        "one-pixel": head[:1, :1].copy(),
        "seems-masked": np.rot90(drawn_faces(1, 225)[0][0], 2).copy(),
        "seems-upside-down": masked(drawn_faces(1, 8)[0][0], (240, 240, 240)),
    }


@cache
def sheet_photos():
    """A head above a surface, and the reference for it, by name. A refusal names its own case."""

    def holding(sheet, rectangle=(110.5, 300.25, 96, 48), **colour):
        pixels = whole_photos()["head"].copy()
        shading = np.linspace(1, 0.95, 104)[:, None]  # so that it matters where a patch is cut
        pixels[296:352, 106:210] = sheet * shading
        return pixels, toolkit.Reference(rectangle, **colour)

    return {
        "paper": holding((235, 222, 208)),
        "tall-strip": holding((244, 228, 205), (190, 298, 12, 53)),
        "grey-card": holding((150, 141, 130), lab=(55, 1, -1.5)),
        "reference_outside": holding(230, (280, 300, 41.5, 48)),
        "reference_too_small": holding(230, (110, 300, 96, 11.5)),
        "reference_on_face": holding(230, (100, 250, 96, 90)),
        "reference_clipped": holding((240, 245, 255), (106, 300, 20, 20)),
        "reference_too_dark": holding(20),
        "reference_uneven": holding(np.repeat([235, 60], (84, 20))[:, None], (110, 300, 96, 16)),
        "reference_mismatched": holding((60, 110, 200)),
    }


@cache
def clip():
    """A live camera's frames in order, by name: pixels, a reference, and what `follow` must say.

    That is a refusal, or the person's number and the count of faces.
    """
    head, paper = sheet_photos()["paper"]
    smaller = np.asarray(Image.fromarray(head).reduce(2))
    other = np.uint8(head * (0.6, 0.5, 0.45))

    def scene(*placed):
        pixels = np.full((364, 700, 3), (120, 125, 128), np.uint8)
        for one, left in placed:
            pixels[: len(one), left : left + one.shape[1]] = one
        return pixels

    return {
        "arrives": (scene((head, 0)), None, (1, 1)),
        **{f"joined-{n}": (scene((head, 3 * n), (smaller, 450)), None, (1, 1)) for n in (1, 2, 3)},
        **{f"noticed-{n}": (scene((head, n), (smaller, 450)), None, (1, 2)) for n in (1, 2)},
        "alone": (scene((head, 5)), None, (1, 1)),
        "shadow": (scene((head // 6, 2)), None, (1, 1)),
        "bad-paper": (scene((head, 0)), toolkit.Reference((690, 0, 30, 30)), "reference_outside"),
        "good-paper": (scene((head, 1)), paper, (1, 1)),
        "elsewhere": (scene((head, 370)), None, (2, 1)),
        "swapped": (scene((other, 370), (smaller, 0)), None, (3, 2)),
        "left": (scene(), None, "no_face"),
        "next": (scene((other, 370)), None, (4, 1)),
    }


def answer(model, pixels, face=None, reference=None, follows=False):
    """The refusal, or the eyes, the colour, the advice and the shades from best to worst."""
    try:
        read = model.follow if follows else partial(model.predict, face=face)
        prediction = read(pixels, reference=reference)
    except toolkit.RefusedError as error:
        return {"reason": str(error.reason)}
    told = {key: prediction.to_json()[key] for key in ("eyes", "faces_found", "lab", "advice")}
    told |= {"person": prediction.person} if follows else {}
    return told | {"ranking": [match.index for match in prediction.ranking().matches]}


@dataclass(frozen=True)
class Frame:
    """A photo as a camera gives it."""

    name: str
    encoding: str  # "rgb", "bgra", or a matrix and a range, such as "709-video"
    orientation: int  # EXIF's: how to make it upright
    size: tuple[int, int]  # width and height, as stored
    data: bytes  # RGB, or the planes Y, Cb and Cr, with no padding
    upright: np.ndarray  # what a reader must see
    reference: toolkit.Reference | None
    eyes: tuple = ()  # given by the caller, in place of the search


def frame(name, encoding="rgb", orientation=1):
    pixels, reference, *_ = (sheet_photos() | clip()).get(name) or (whole_photos()[name], None)
    return frame_of(name, pixels, encoding, orientation, reference)


def frame_of(name, pixels, encoding="rgb", orientation=1, reference=None):
    stored = turned(pixels, {6: 8, 8: 6}.get(orientation, orientation))
    data, seen = stored.tobytes(), stored
    if encoding[:3] in LUMA:
        planes = to_planes(stored, encoding)
        data, seen = b"".join(plane.tobytes() for plane in planes), to_rgb(*planes, encoding)
    size, upright = stored.shape[1::-1], turned(seen, orientation)
    return Frame(name, encoding, orientation, size, data, upright, reference)


def turned(pixels, orientation):
    picture = Image.fromarray(pixels)
    picture.getexif()[0x0112] = orientation
    return np.asarray(ImageOps.exif_transpose(picture))


def _to_levels(encoding):
    """The matrix and the offsets that take RGB to Y, Cb and Cr, by ITU-R BT.601 and BT.709."""
    red, blue = LUMA[encoding[:3]]
    luma, (r, _, b) = np.array([red, 1 - red - blue, blue]), np.eye(3)
    matrix = np.array([luma, (b - luma) / (2 - 2 * blue), (r - luma) / (2 - 2 * red)])
    if encoding.endswith("video"):
        return matrix * [[219], [224], [224]] / 255, np.array([16, 128, 128])
    return matrix, np.array([0, 128, 128])


def to_planes(rgb, encoding):
    matrix, offsets = _to_levels(encoding)
    y, cb, cr = np.moveaxis(np.uint8(np.rint(rgb @ matrix.T + offsets).clip(0, 255)), 2, 0)
    return y, *(np.asarray(Image.fromarray(plane).reduce(2)) for plane in (cb, cr))


def to_rgb(y, cb, cr, encoding):
    """As the apps do it: with factors of 16 binary places, and one chroma for four pixels."""
    matrix, offsets = _to_levels(encoding)
    chroma = np.dstack([cb, cr]).repeat(2, axis=0).repeat(2, axis=1)[: len(y), : y.shape[1]]
    factors = np.int64(np.rint(np.linalg.inv(matrix) * 65536))
    return np.uint8((((np.dstack([y, chroma]) - offsets) @ factors.T + 32768) >> 16).clip(0, 255))
