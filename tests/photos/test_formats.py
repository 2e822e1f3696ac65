"""Photos as phones save them give the clean file's colour, or a message that names the cause."""

import io
import struct
import zlib

import colour
import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from toolkit.photos.decode import decode_photo, read_photo
from toolkit.photos.errors import PhotoError

LOSSLESS, RECOMPRESSED = 0.5, 1.0
SEPIA = (0.393, 0.769, 0.189, 0, 0.349, 0.686, 0.168, 0, 0.272, 0.534, 0.131, 0)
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


def encoded(picture, kind="JPEG", **options):
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def in_16_bit_grey(picture):
    return Image.fromarray(np.asarray(picture.convert("L"), np.uint16) * 257)


def toned(picture, *colours):
    return encoded(ImageOps.colorize(picture.convert("L"), *colours), quality=90)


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
        (lambda picture: encoded(picture.convert("L").point(lambda v: v // 5)), "greyscale"),
        (lambda picture: encoded(picture.convert("LA"), "PNG", icc_profile=b"grey"), "greyscale"),
        (lambda picture: encoded(in_16_bit_grey(picture), "PNG"), "greyscale"),
        (lambda picture: encoded(picture.convert("RGB", SEPIA), quality=90), "one hue"),
        (lambda picture: toned(picture, "black", "white", "#a0784f"), "one hue"),
        (lambda picture: toned(picture, "#001030", "#e0f0ff"), "one hue"),
        (lambda picture: encoded(picture.convert("L").crop((0, 300, 320, 360))), "No face"),
        (lambda picture: encoded(picture.reduce(5), "PNG"), "too small to judge"),
        (lambda picture: encoded(picture.crop((0, 300, 320, 360))), "No face"),
        (claiming_900_megapixels, "limit is 250 megapixels"),
    ],
)
def test_an_unusable_photo_names_the_cause(content, cause, clean, model, tmp_path):
    (tmp_path / "a.jpg").write_bytes(content(clean))
    with pytest.raises(PhotoError, match=cause):
        model.predict(tmp_path / "a.jpg")


def exif_of(*tags):
    """EXIF from (tag, type, count, four bytes), written as given, right or wrong."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_mistyped_exif_tag_changes_nothing(kind, clean):
    stored, turned = clean.reduce(8).transpose(STORED[6]), (274, 3, 1, b"\6")
    expected = decode_photo(encoded(stored, kind, exif=exif_of(turned)))
    assert expected.shape == (45, 40, 3)
    others = (282, 296, 306, 0x8769, 0x8825)  # resolution, its unit, date, and two directories
    for tags in (
        *([turned, (tag, type_, 1, b"72")] for tag in others for type_ in range(1, 13)),
        *([turned, (tag, 2, 3, b"72")] for tag in others),
        [(274, 2, 2, b"6")],
        [(274, 1, 1, b"\6")],
    ):
        pixels = decode_photo(encoded(stored, kind, exif=exif_of(*tags)))
        np.testing.assert_array_equal(pixels, expected, err_msg=str(tags))


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0}]
)
def test_a_jpeg_may_lack_its_end_marker_but_no_pixel(options, clean):
    small = clean.reduce(4)
    whole = encoded(small, quality=90, comment=encoded(small.reduce(8)), **options)
    for lost in 1, 2:
        np.testing.assert_array_equal(decode_photo(whole[:-lost]), decode_photo(whole))
    between_parts = [index for index in range(1, len(whole) - 5) if whole[index] == 0xFF]
    for length in *between_parts, *range(len(whole) - 40, len(whole) - 5):
        with pytest.raises(PhotoError, match=r"cut off|not a JPEG"):
            decode_photo(whole[:length])


def avif_coded_as(picture, primaries, curve):
    content = encoded(picture, "AVIF", quality=90)
    start = content.index(b"colrnclx") + 8
    return content[:start] + struct.pack(">HH", primaries, curve) + content[start + 4 :]


def test_avif_with_its_colour_space_and_orientation(clean, in_space):
    wide, profile = in_space(clean, "Display P3")
    plain = encoded(clean, "AVIF", quality=90)
    turned = encoded(clean.transpose(STORED[6]), "AVIF", exif=exif_of((274, 3, 1, b"\6")))
    for content in (
        plain,
        plain[:8] + b"mif1" + plain[12:],
        turned,
        encoded(wide, "AVIF", quality=90, icc_profile=profile),
        avif_coded_as(wide, 12, 13),
    ):
        assert abs(cheek(decode_photo(content)) - cheek(clean)).max() < 2
    with pytest.raises(PhotoError, match="HDR"):
        decode_photo(avif_coded_as(clean, 9, 16))
    with pytest.raises(PhotoError, match="cut off"):
        decode_photo(plain[:-2000])


def named(text):
    return b"desc" + struct.pack(">II", 0, len(text) + 1) + text + bytes(79)


@pytest.mark.parametrize(
    ("curve", "tags"),
    [
        (colour.cctf_decoding, {"cicp": b"cicp\0\0\0\0\x09\x10\0\1"}),
        (colour.cctf_decoding, {"cicp": b"cicp\0\0\0\0\x09\x12\0\1"}),
        (colour.cctf_decoding, {"desc": named(b"Rec. ITU-R BT.2100 PQ")}),
        (lambda v: colour.models.eotf_ST2084(v) / 10_000, {}),
        (lambda v: np.minimum(colour.models.eotf_ST2084(v) / 203, 1), {}),
        (lambda v: colour.models.oetf_inverse_BT2100_HLG(v).clip(0, 1), {}),
    ],
)
def test_hdr_that_only_the_icc_profile_declares_is_refused(curve, tags, clean, profile_of):
    space = colour.RGB_COLOURSPACES["ITU-R BT.2020"].copy()
    space.cctf_decoding = curve
    with pytest.raises(PhotoError, match="HDR"):
        decode_photo(encoded(clean, icc_profile=profile_of(space, **tags)))


@pytest.mark.parametrize("name", ["ITU-R BT.2020", "ProPhoto RGB", "DCI-P3", "ACEScg"])
def test_ordinary_curves_are_not_taken_for_hdr(name, clean, in_space):
    picture, profile = in_space(clean, name)
    pixels = decode_photo(encoded(picture, "PNG", icc_profile=profile))
    assert abs(cheek(pixels) - cheek(clean)).max() < 2
