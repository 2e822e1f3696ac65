"""A large JPEG is decoded no larger than its face needs, and any photo in strips."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from toolkit.photos.decode import decode_photo, decode_within, read_photo


@pytest.mark.parametrize("orientation", range(1, 9))
def test_strips_make_the_whole_upright_picture(orientation, monkeypatch):
    monkeypatch.setattr("toolkit.photos.decode._STRIP_PIXELS", 30)
    exif, file = Image.Exif(), io.BytesIO()
    exif[274] = orientation
    noise = np.random.default_rng(0).integers(0, 256, (11, 7, 3), dtype=np.uint8)
    Image.fromarray(noise).save(file, "PNG", exif=exif)
    expected = ImageOps.exif_transpose(Image.open(file))
    np.testing.assert_array_equal(decode_photo(file.getvalue()), expected)


@pytest.mark.parametrize(("most", "factor"), [(8000, 1), (7999, 2), (1999, 4), (499, 8), (1, 8)])
def test_a_jpeg_is_reduced_no_more_than_it_must_be(most, factor):
    Image.new("RGB", (100, 80)).save(file := io.BytesIO(), "JPEG")
    pixels, found = decode_within(file.getvalue(), most)
    assert (found, pixels.shape) == (factor, (80 // factor, -(-100 // factor), 3))


@pytest.mark.parametrize(("scale", "reduced"), [(4, True), (1, False)])
def test_the_answer_is_that_of_all_the_pixels(scale, reduced, clean, model, monkeypatch, tmp_path):
    photo, path = clean.resize((scale * clean.width, scale * clean.height)), tmp_path / "a.jpg"
    exif = Image.Exif()
    exif[274] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=92)
    monkeypatch.setattr("toolkit.photos.large.MOST_PIXELS", photo.width * photo.height // 2)
    answer, whole = model.predict(path), model.predict(read_photo(path))
    assert np.array_equal(answer.crop.pixels, whole.crop.pixels) != reduced
    assert np.linalg.norm(answer.lab - whole.lab) < 0.5
    assert max(abs(np.subtract(answer.crop.face.eyes, whole.crop.face.eyes))) < 3 * scale
