"""Photos as phones save them give the clean file's colour, or a message that names the cause."""

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from toolkit.photos.decode import read_photo
from toolkit.photos.errors import PhotoError

LOSSLESS, RECOMPRESSED = 0.5, 1.0
# What a camera stores for each EXIF orientation: the opposite of what a viewer then does.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.fixture(scope="module")
def distance(model, clean):
    reference = model.predict(np.asarray(clean)).lab
    return lambda path: np.linalg.norm(model.predict(path).lab - reference)


def cheek(pixels):
    return np.asarray(pixels, float)[170:200, 100:130].mean(axis=(0, 1))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation(orientation, clean, distance, tmp_path):
    stored = clean.transpose(STORED[orientation]) if orientation > 1 else clean
    exif = Image.Exif()
    exif[274] = orientation
    stored.save(tmp_path / "a.png", exif=exif)
    stored.save(tmp_path / "a.jpg", exif=exif, quality=92)
    np.testing.assert_array_equal(read_photo(tmp_path / "a.png"), clean)
    assert distance(tmp_path / "a.jpg") < RECOMPRESSED


@pytest.mark.parametrize("space", ["Display P3", "Adobe RGB (1998)"])
@pytest.mark.parametrize(
    ("name", "limit"), [("a.png", LOSSLESS), ("a.jpg", RECOMPRESSED), ("a.webp", RECOMPRESSED)]
)
def test_colour_profiles(space, name, limit, clean, in_space, distance, tmp_path):
    picture, profile = in_space(clean, space)
    picture.save(tmp_path / name, icc_profile=profile, quality=92)
    assert abs(cheek(picture) - cheek(clean)).max() > 6
    assert abs(cheek(read_photo(tmp_path / name)) - cheek(clean)).max() < 1.5
    assert distance(tmp_path / name) < limit


@pytest.mark.parametrize("name", ["p3-profile-turned.heic", "p3-nclx.heic"])
def test_heic_in_display_p3(name, clean, distance, repository):
    path = repository / "tests/fixtures" / name
    assert abs(cheek(read_photo(path)) - cheek(clean)).max() < 2
    assert distance(path) < RECOMPRESSED


def with_gain_map(picture, path):
    gain = picture.convert("L").reduce(4).convert("RGB")
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description hdrgm:Version="1.0"/></x:xmpmeta>'
    picture.save(path, "MPO", save_all=True, append_images=[gain], quality=92, xmp=xmp)


def as_mpo(picture, path):
    picture.save(path, "MPO", save_all=True, append_images=[picture.rotate(180)], quality=92)


def in_16_bits(picture, path):
    cv2.imwrite(str(path), np.asarray(picture, np.uint16)[..., ::-1] * 257)


def in_48_megapixels(picture, path):
    picture.resize((6532, 7348), Image.Resampling.BILINEAR).save(path, quality=90)


@pytest.mark.parametrize(
    ("name", "save", "limit"),
    [
        ("gain.jpg", with_gain_map, RECOMPRESSED),
        ("stereo.mpo", as_mpo, RECOMPRESSED),
        ("alpha.png", lambda picture, path: picture.convert("RGBA").save(path), LOSSLESS),
        ("deep.png", in_16_bits, LOSSLESS),
        (
            "cmyk.jpg",
            lambda picture, path: picture.convert("CMYK").save(path, quality=92),
            RECOMPRESSED,
        ),
        ("large.jpg", in_48_megapixels, RECOMPRESSED),
        ("Zoë's 自撮り 1.JPG", lambda picture, path: picture.save(path, quality=92), RECOMPRESSED),
        ("really-a-png.jpg", lambda picture, path: picture.save(path, "PNG"), LOSSLESS),
    ],
)
def test_other_ways_of_saving(name, save, limit, clean, distance, tmp_path):
    save(clean, tmp_path / name)
    assert distance(tmp_path / name) < limit


def encoded(picture, kind="JPEG"):
    stream = io.BytesIO()
    picture.save(stream, kind)
    return stream.getvalue()


def claiming_900_megapixels(picture):
    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)
    png = encoded(picture, "PNG")
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda picture: b"", "empty"),
        (lambda picture: b"image,person\n", "not a JPEG"),
        (lambda picture: encoded(picture)[:9000], "cut off"),
        (lambda picture: encoded(picture, "PNG")[:-9000], "cut off"),
        (lambda picture: encoded(picture, "WEBP")[:3000], "cut off"),
        (lambda picture: encoded(picture.convert("L")), "greyscale"),
        (lambda picture: encoded(picture.convert("L").convert("RGB")), "greyscale"),
        (lambda picture: encoded(picture.reduce(5), "PNG"), "too small to judge"),
        (lambda picture: encoded(picture.crop((0, 300, 320, 360))), "No face"),
        (claiming_900_megapixels, "limit is 250 megapixels"),
    ],
)
def test_an_unusable_photo_names_the_cause(content, cause, clean, model, tmp_path):
    (tmp_path / "a.jpg").write_bytes(content(clean))
    with pytest.raises(PhotoError, match=cause):
        model.predict(tmp_path / "a.jpg")
