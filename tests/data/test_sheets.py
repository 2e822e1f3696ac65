"""Spreadsheets as people save them give the clean file's result, or the row and the cause."""

import csv

import numpy as np
import openpyxl
import pytest

from toolkit.data.cells import write_csv
from toolkit.data.manifest import read_manifest
from toolkit.data.shades import MAX_SHADES, read_shades
from toolkit_export.base.errors import InputError

CLEAN = "image,person,L,a,b\np/é 1.jpg,007,61.5,12.25,14\np/2.JPG,7,40,10,14.5\n"


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "p").mkdir()
    for name in "é 1.jpg", "2.JPG":
        (tmp_path / "p" / name).touch()

    def write(content):
        (tmp_path / "s.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "s.csv"

    return write


def assert_clean(path):
    rows = read_manifest(path).rows
    assert rows["image"].tolist() == [str(path.parent / "p" / n) for n in ("é 1.jpg", "2.JPG")]
    assert rows["person"].tolist() == ["007", "7"]
    assert rows[["L", "a", "b"]].to_numpy().tolist() == [[61.5, 12.25, 14], [40, 10, 14.5]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Skin study, spring\n\n" + CLEAN,
        CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("L,a,b", "L*,a*,b*"),
        CLEAN.replace("image,person,L,a,b", "Image,Person,l,A,B"),
        CLEAN.replace("L,a,b", "L*(D65),a*(D65),b*(D65)"),
        CLEAN.replace(",", " ,  "),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("é", "e\u0301"),
    ],
)
def test_ordinary_variants_give_the_clean_result(content, sheet):
    assert_clean(sheet(content))


def test_a_workbook_gives_the_clean_result(sheet):
    book, path = openpyxl.Workbook(), sheet("").with_suffix(".xlsx")
    book.active.append(["image", "person", "L*", "a*", "b*"])
    book.active.append(["p/é 1.jpg", 7, 61.5, 12.25, 14])
    book.active.append(["p/2.JPG", 7, 40, 10, 14.5])
    book.active["B2"].number_format = "000"
    book.save(path)
    assert_clean(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("61.5,12.25,14", "198,142,111"), "row 2: .*0-255 RGB"),
        (CLEAN.replace("40,10,14.5", "0.4,0.1,0.145"), "row 3: .*0-1 scale"),
        (CLEAN.replace("61.5", "61,5"), "row 2: there are more cells"),
        (CLEAN.replace("61.5", "nan"), "row 2: L is not a number"),
        (CLEAN.replace("007", "#N/A"), "row 2: person is a formula's error"),
        (CLEAN.replace(",b\n", ",c\n"), "row 1: the header lacks b"),
        (CLEAN.replace("L,a,b", "L,L,a,b"), "could each be L"),
        ("Illuminant D50\n" + CLEAN, "row 1 declares 'D50'"),
        (CLEAN.replace("L,", "L* (D65/10°),"), "2° observer"),
        (CLEAN.encode("cp1252"), "row 2: the text is not UTF-8"),
        (CLEAN.partition("\n")[0], "no rows"),
        (b"PK\3\4 cut off", "damaged"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(content, cause, sheet):
    with pytest.raises(InputError, match=cause):
        read_manifest(sheet(content))


def test_every_bad_row_is_reported_at_once(sheet):
    with pytest.raises(InputError, match="3 bad rows") as refusal:
        read_manifest(sheet(CLEAN + "gone.jpg,8,50,10,10\np/2.JPG,,50,10,10\np/2.JPG,9,x,10,10\n"))
    for cause in "row 4: there is no such photo", "row 5: person is empty", "row 6: L is not":
        assert cause in str(refusal.value)


def test_web_colours_are_ranked_only_on_the_users_word(sheet):
    path = sheet("brand,hex\nAcme,ffffff\nAcme,#FF0000\n")
    with pytest.raises(InputError, match=r"not on an instrument's scale.*--allow-web-colours"):
        read_shades(path)
    shades = read_shades(path, allow_web_colours=True)
    assert shades.names == ("Acme #ffffff", "Acme #FF0000")
    np.testing.assert_allclose(shades.lab, [(100, 0, 0), (53.24, 80.09, 67.2)], atol=0.05)


def test_one_name_for_two_colours_and_too_many_shades_are_refused(sheet):
    with pytest.raises(InputError, match="row 3: an earlier row gives this name another colour"):
        read_shades(sheet("name,L,a,b\nSand,60,10,15\nSand,50,10,15\n"))
    with pytest.raises(InputError, match="more than 10,000 rows"):
        read_shades(sheet("name,L,a,b\n" + "Sand,60,10,15\n" * (MAX_SHADES + 1)))


def test_names_stay_text_in_a_spreadsheet_and_read_back_the_same(tmp_path):
    names = ("=1+1", "+44", "-x", "@sum", "'=already", 'a "b", c')
    write_csv(tmp_path / "s.csv", ["name", "L", "a", "b"], [(name, 50, -1, 9) for name in names])
    with (tmp_path / "s.csv").open(encoding="utf-8-sig") as file:
        assert not any(row[0].startswith(tuple("=+-@")) for row in csv.reader(file))
    assert read_shades(tmp_path / "s.csv").names == names


def test_a_no_break_space_or_padding_with_nul_makes_no_new_person(sheet):
    rows = "".join(f"p/2.JPG,{name},60,10,15\n" for name in ("Ada L", "Ada\u00a0L", "Ada L\0"))
    assert set(read_manifest(sheet("image,person,L,a,b\n" + rows)).rows["person"]) == {"Ada L"}
