import pytest

from toolkit_export.base.errors import InputError
from toolkit_export.base.ownership import Kind, opening

NOTE = Kind("a note", lambda path: opening(path).startswith(b"ours"))
SET = Kind("a set", lambda folder: (folder / "receipt").exists(), is_folder=True)


def test_an_empty_place_is_free_only_for_a_kind_of_its_shape(tmp_path):
    file, folder = tmp_path / "file", tmp_path / "folder"
    file.touch()
    folder.mkdir()
    assert not (NOTE.claim(file) or SET.claim(folder) or NOTE.claim(tmp_path / "absent"))
    for kind, path in (NOTE, folder), (SET, file), (SET, tmp_path):
        with pytest.raises(InputError, match=r"left alone.*--picture"):
            kind.claim(path, "--picture")


def test_only_a_recognised_file_is_removed(tmp_path):
    for name in "ours", "theirs":
        (tmp_path / name).write_text(name)
    assert NOTE.claim(tmp_path / "ours")
    for path in tmp_path / "ours", tmp_path / "theirs", tmp_path:
        NOTE.remove(path)
    assert [path.name for path in tmp_path.iterdir()] == ["theirs"]
