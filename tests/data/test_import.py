import pytest

import toolkit
from toolkit.data.manifest import read_manifest
from toolkit_export.base.errors import InputError


@pytest.fixture
def study(tmp_path):
    for name in (
        "007/a.JPG",
        "007/day 2/b.heic",
        "007/._a.JPG",
        "007/notes.txt",
        "7/c.png",
        "9/d.jpg",
    ):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).touch()

    def write(text):
        (tmp_path / "sheet.csv").write_text(text)
        return tmp_path / "sheet.csv", {
            "photos": tmp_path / "photos",
            "out": tmp_path / "out/m.csv",
        }

    return write


LONG = """Subject;L*;a*;b*;group
007;60;10;14;panel
7;40;9;12;
007;62;12;16;
007;16;11;15;
8;50;10;10;
"""
WIDE = """person,L1,a1,b1,L 2,a 2,b 2,L*3,a*3,b*3,group
007,60,10,14,62,12,16,16,11,15,panel
7,40,9,12,,,,,,,
8,50,10,10,,,,,,,
"""


@pytest.mark.parametrize(("text", "row"), [(LONG, 5), (WIDE, 2)])
def test_readings_are_averaged_and_all_that_is_left_out_is_reported(text, row, study):
    sheet, options = study(text)
    done = toolkit.import_sheet(sheet, **options)
    rows = read_manifest(done.manifest).rows
    assert rows[["person", "L", "a", "b", "group"]].to_numpy().tolist() == [
        ["007", 61, 11, 15, "panel"],
        ["007", 61, 11, 15, "panel"],
        ["7", 40, 9, 12, ""],
    ]
    assert "../photos/007/day 2/b.heic" in done.manifest.read_text("utf-8")
    assert [(o.row, o.person, o.distance) for o in done.outliers] == [(row, "007", 44)]
    assert (done.without_photos, done.without_readings) == (("8",), ("9",))


def test_two_readings_far_apart_are_not_averaged(study):
    sheet, options = study("person,L,a,b\n007,60,10,14\n007,30,10,14\n7,40,9,12\n")
    done = toolkit.import_sheet(sheet, **options)
    assert (done.people, done.without_readings) == (1, ("007", "9"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("person,L,a,b\nAda,60,10,14\n", "folder there of exactly their name, such as 'Ada'"),
        ("person,L,a,b,group\n7,60,10,14,x\n7,60,10,14,y\n", "row 3: .* another group"),
        ("person,L1,a1,b1,L2,a2,b2\n7,60,10,14,61,,14\n", "row 2: give all of L2, a2, b2 or none"),
        ("person,L1,a1,b1,L2\n7,60,10,14,61\n", "lacks a2, b2"),
        ("D50 readings\nperson,L1,a1,b1\n7,60,10,14\n", "declares 'D50'"),
    ],
)
def test_a_sheet_that_cannot_be_used_names_the_cause(text, cause, study):
    sheet, options = study(text)
    with pytest.raises(InputError, match=cause):
        toolkit.import_sheet(sheet, **options)


def test_the_command_can_be_repeated_and_replaces_no_other_file(study, cli):
    sheet, options = study(LONG)
    arguments = "import", sheet, "--photos", options["photos"], "--out"
    for _ in range(2):
        outcome = cli(*arguments, options["out"])
        assert outcome.code == 0 and "3 photos of 2 people" in outcome.out
    assert "row 5" in outcome.err and "'8'" in outcome.err and "'9'" in outcome.err
    assert cli(*arguments, sheet).code == 2
    assert sheet.read_text() == LONG


def test_every_file_that_is_passed_over_is_listed(study, cli):
    sheet, options = study(LONG)
    photos = options["photos"]
    for name in "7/raw.dng", "7/e.avif", "loose.jpg":
        (photos / name).touch()
    (photos / "7/moved.jpg").symlink_to(photos / "gone.jpg")
    (photos / "7/linked").symlink_to(photos / "9")
    outcome = cli("import", sheet, "--photos", photos, "--out", options["out"])
    assert "4 photos of 2 people" in outcome.out and "._a.JPG" not in outcome.err
    for name in "007/notes.txt", "7/raw.dng", "loose.jpg", "7/moved.jpg", "7/linked":
        assert str(photos / name) in outcome.err
