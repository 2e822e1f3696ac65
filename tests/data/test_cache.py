import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import toolkit
from toolkit.data import faces
from toolkit.data.manifest import read_manifest
from toolkit_export.base.errors import InputError


@pytest.fixture
def manifest(portrait, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLKIT_CACHE", str(tmp_path / "cache"))
    Image.open(portrait).reduce(2).save(tmp_path / "face.png")
    Image.new("RGB", (200, 200), "teal").save(tmp_path / "wall.png")
    (tmp_path / "m.csv").write_text("image,person,L,a,b\nface.png,1,65,10,15\nwall.png,2,35,9,12\n")
    return read_manifest(tmp_path / "m.csv")


def test_a_photo_without_a_face_is_listed_and_counted_in_its_band(manifest, capfd):
    loaded = faces.load_faces(manifest)
    assert (loaded.people.tolist(), loaded.missing["row"].tolist()) == (["1"], [3])
    said = capfd.readouterr().err
    assert "wall.png" in said and "light 0 of 1, dark 1 of 1" in said


def test_a_face_is_aligned_once_until_its_content_changes(manifest, tmp_path, monkeypatch):
    calls, crop_face = [], faces.crop_face
    monkeypatch.setattr(faces, "crop_face", lambda *a: calls.append(a) or crop_face(*a))
    first = faces.load_faces(manifest).crops([0])
    np.testing.assert_array_equal(faces.load_faces(manifest).crops([0]), first)
    assert len(calls) == 2
    Image.eval(Image.open(tmp_path / "face.png"), lambda level: level // 2).save(
        tmp_path / "face.png"
    )
    assert faces.load_faces(manifest).crops([0]).mean() < 0.6 * first.mean()
    assert len(calls) == 3


def test_clearing_deletes_every_face_and_nothing_else(manifest, tmp_path, cli):
    faces.load_faces(manifest)
    (tmp_path / "cache/lanes").mkdir()
    assert "1 aligned faces" in cli("cache", "list").out
    assert toolkit.cache_usage()[0].folder.stat().st_mode & 0o077 == 0
    assert cli("cache", "clear").code == 0
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["lanes"]


def test_crops_go_when_unused_for_thirty_days_or_a_day_after_an_upgrade(manifest):
    faces.load_faces(manifest)
    folder = toolkit.cache_usage()[0].folder
    in_use = {path.name for path in folder.iterdir()}
    version = min(in_use).partition("-")[0]
    kept = {f"{version}-a.rgb": 29, "0-running.rgb": 0.9} | dict.fromkeys(in_use, 31)
    gone = {f"{version}-b.rgb": 31, f"{version}-c.txt": 31, "0-upgraded.rgb": 1.1, "tmpcut": 2}
    for name, days in (kept | gone).items():
        (folder / name).touch()
        os.utime(folder / name, (time.time() - days * 86_400,) * 2)
    faces.load_faces(manifest)
    assert {path.name for path in folder.iterdir()} == kept.keys()


def test_reading_marks_a_crop_as_used_at_most_once_an_hour(manifest):
    loaded = faces.load_faces(manifest)
    (crop,) = toolkit.cache_usage()[0].folder.glob("*.rgb")
    for minutes, marked in (50, False), (70, True):
        os.utime(crop, (time.time() - 60 * minutes,) * 2)
        loaded.crops([0])
        assert (time.time() - crop.stat().st_mtime < 600) == marked


def test_a_write_that_was_cut_short_is_harmless_and_lost_pixels_are_named(manifest):
    first = faces.load_faces(manifest).crops([0])
    (pixels,) = toolkit.cache_usage()[0].folder.glob("*.rgb")
    pixels.write_bytes(pixels.read_bytes() + b"half a crop")
    np.testing.assert_array_equal(faces.load_faces(manifest).crops([0]), first)
    pixels.write_bytes(b"")
    with pytest.raises(InputError, match="toolkit cache clear"):
        faces.load_faces(manifest)


def test_runs_at_once_share_the_cache_and_clearing_stops_them(manifest):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(faces.load_faces, [manifest] * 3))
    assert len({run.digest for run in runs}) == 1
    assert toolkit.clear_cache()[0].count == 1
    with pytest.raises(InputError, match="cleared during this run"):
        runs[0].crops([0])


def test_a_change_to_decoding_is_never_served_old_crops(manifest, repository, tmp_path):
    shutil.copytree(repository / "toolkit", tmp_path / "toolkit")
    program = (
        "from toolkit.data import faces, manifest;"
        "print(faces.load_faces(manifest.read_manifest('m.csv')).crops([0]).mean())"
    )

    def brightness():
        return float(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path))

    before = brightness()
    with (tmp_path / "toolkit/photos/decode.py").open("a") as source:
        source.write("decode_photo = lambda content, old=decode_photo: old(content) // 2\n")
    assert brightness() < 0.6 * before
