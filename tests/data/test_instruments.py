"""Instruments' exports give the right colours for the right people, or name what is in the way."""

import colour
import numpy as np
import openpyxl
import pandas as pd
import pytest

import toolkit
from toolkit.data.manifest import read_manifest
from toolkit.data.readings import read_readings
from toolkit.data.shades import read_shades
from toolkit.simulator.people import SPECTRA
from toolkit_export.base.errors import InputError

PEOPLE = {"P01": (62.0, 11.5, 15.0), "P02": (43.5, 10.5, 16.5), "P03": (55.0, 10.0, 19.5)}


def table(header="person,L,a,b", row="{p},{L},{a},{b}"):
    rows = (
        row.format(n=n, p=p, L=L, a=a, b=b) for n, (p, (L, a, b)) in enumerate(PEOPLE.items(), 1)
    )
    return "\n".join([header, *rows, ""])


@pytest.fixture
def sheet(tmp_path):
    def write(content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "s.csv").write_text(text, "utf-8")
        return tmp_path / "s.csv"

    (tmp_path / "a.jpg").touch()
    return write


@pytest.fixture(scope="module")
def archive():
    return pd.read_csv(SPECTRA)


def assert_clean(path):
    readings = read_readings(path)[["person", "L", "a", "b"]].to_numpy().tolist()
    assert readings == [[person, *lab] for person, lab in PEOPLE.items()]


OTHER_SETTINGS = [
    ("Light source", "A"),
    ("Light Source 1", "F11"),
    ("light_source", "tungsten"),
    ("Light", "C"),
    ("Illuminant", "CIE A"),
    ("Illumination", "F2"),
    ("Ill./Obs.", "D65/10"),
    ("Lichtart", "A"),
    ("Condition", "C/2°"),
    ("Setup", "2°/A"),
    ("Primary", "D50"),
    ("Viewing angle", "10"),
    ("Field of view", "10.0"),
    ("Observer (deg)", "10"),
    ("Std. observer", "1964"),
    ("Obs", "ten degrees"),
    ("Colour scale", "Hunter Lab"),
    ("Color space", "HunterLab"),
    ("Colour system", "L*C*h"),
]
STANDARD_SETTINGS = [
    ("Light source", "D65"),
    ("Light source", "a pulsed xenon lamp"),
    ("Illuminant", "CIE D65/2°"),
    ("Illumination", "d/8"),
    ("Viewing angle", "2"),
    ("Viewing angle", "8°"),
    ("Observer", "CIE 1931"),
    ("Observer", "Ada"),
    ("Colour space", "L*C*h and L*a*b*"),
    ("Instrument", "HunterLab MiniScan"),
    ("Operator", "A. Hunter"),
    ("Room", "10 °C"),
    ("Aperture", "10"),
    ("Panel (A)", "C"),
    ("Notice", "(C) 1964 Maker Inc."),
    ("Specular", "SCE"),
]
PLACES = [
    lambda name, value: f"{name}: {value}\n{table()}",
    lambda name, value: f"{name},,{value}\n\n{table()}",
    lambda name, value: f"Date,{name},Site\n2024-05-01,{value},cheek\n{table()}",
    lambda name, value: table(f"person,{name},L,a,b", f"{{p}},{value},{{L}},{{a}},{{b}}"),
]


@pytest.mark.parametrize("place", PLACES, ids=["title", "beside", "below", "column"])
def test_another_setting_is_refused_wherever_it_stands(place, sheet):
    for name, value in OTHER_SETTINGS:
        with pytest.raises(InputError, match=r"declare.*D65 and the 2° observer"):
            read_readings(sheet(place(name, value)))
            pytest.fail(f"{name}: {value} was accepted")
    for name, value in STANDARD_SETTINGS:
        assert_clean(sheet(place(name, value)))


LAMPS = ["halogen 3000K", "warm white LED", "LED", "2.700 K", "Fluorescent tube", "tungsten"]


@pytest.mark.parametrize("place", PLACES, ids=["title", "beside", "below", "column"])
@pytest.mark.parametrize("name", ["Lamp", "Lighting"])
def test_another_lamp_is_refused_unless_the_sheet_says_d65(name, place, sheet):
    for lamp in LAMPS:
        with pytest.raises(InputError, match="declares the light"):
            read_readings(sheet(place(name, lamp)))
            pytest.fail(f"{lamp} was accepted")
        assert_clean(sheet("Illuminant: D65\n" + place(name, lamp)))
    for lamp in "pulsed xenon", "6500K", "daylight of 6504 K":
        assert_clean(sheet(place(name, lamp)))
    assert_clean(sheet("Light skin, in a study led by Ada\n" + table()))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Cheeks (halogen)\n" + table(), "declares the light 'halogen'"),
        ("Light source: A\n" + table(), "row 1 declares 'Light source: A'"),
        (table("person,L,a,b,Viewing angle", "{p},{L},{a},{b},10"), "Viewing angle: 10"),
        (table("person,L,a,b,Illuminant", "{p},{L},{a},{b},D65") + "P01,63,17,18,A", "row 5"),
        (table("person,L*(C),a*(C),b*(C)"), r"declares 'L\*\(C\)'"),
        (table("person,L (Hunter),a (Hunter),b (Hunter)"), "Hunter"),
        (table("person,L,a,b,,Light source: A"), "declares 'Light source: A'"),
        (table("ID,Name,L,a,b", "{n},{p},{L},{a},{b}"), "'ID' .* and 'Name'"),
        (table("ID,Name,L,a,b", "M{n},P01,{L},{a},{b}"), "'ID' .* and 'Name'"),
        (table("ID,L,a,b", "{n},{L},{a},{b}\n1{n},{L},{a},{b}"), "'ID' .* not to be the person"),
        (table("person,L,a,b,Mode", "{p},{L},{a},{b},SCI") + "x,50,9,15,SCE\ny,50,9,15", "row 6"),
        (table("person,L,a,b,Specular", "{p},{L},{a},{b},1\n{p},50,9,15,0"), "neither SCI"),
        (table("person,L,a,b,Note", "{p},{L},{a},{b},\n{p},50,9,15,SCE"), "neither SCI"),
        (table(row="{p},{L},{b},{a}"), "swapped"),
    ],
)
def test_what_would_be_misread_is_named(content, cause, sheet):
    with pytest.raises(InputError, match=cause):
        read_readings(sheet(content))


@pytest.mark.parametrize("name", ["Illuminant", "Illum.", "Illuminant/Observer", "ill_obs"])
def test_a_column_of_illuminants_may_hold_only_d65(name, sheet):
    column = PLACES[-1]
    assert_clean(sheet(column(name, "D65/2")))
    with pytest.raises(InputError, match="another setting"):
        read_readings(sheet(column(name, "LED/2")))


def test_settings_on_another_worksheet_count(tmp_path):
    book = openpyxl.Workbook()
    for line in table().splitlines():
        book.active.append(line.split(","))
    settings = book.create_sheet("Settings")
    settings.append(["Observer", 2])
    book.save(tmp_path / "s.xlsx")
    assert_clean(tmp_path / "s.xlsx")
    settings["B1"] = 10
    book.save(tmp_path / "s.xlsx")
    with pytest.raises(InputError, match="worksheet 'Settings', row 1 declares"):
        read_readings(tmp_path / "s.xlsx")


@pytest.mark.parametrize(
    "content",
    [
        "(C) Instrument Maker Inc.\n" + table(),
        table("Data Name,L*(D65),a*(D65),b*(D65)"),
        table("Name,L,a,b"),
        table("No.,Sample Name,L,a,b", "{n},{p},{L},{a},{b}"),
        table("ID,Name,L,a,b", "{p},Ada {n},{L},{a},{b}"),
        table("ID,Subject,L,a,b", "{n},{p},{L},{a},{b}"),
        table("person,L*,a*,b*,L*,C*,h", "{p},{L},{a},{b},{L},20,55"),
        table("person,L*,C*ab,h°,L*,a*,b*", "{p},{L},20,55,{L},{a},{b}"),
        table("person,L*(A),a*(A),b*(A),L*(D65),a*(D65),b*(D65)", "{p},60,17,18,{L},{a},{b}"),
        table("person,L* SCE,a* SCE,b* SCE,L* SCI,a* SCI,b* SCI", "{p},50,12,18,{L},{a},{b}"),
        table("person,L,a,b,Note", "{p},{L},{a},{b},head turned {n}0°"),
    ],
)
def test_exports_give_the_clean_result(content, sheet):
    assert_clean(sheet(content))


@pytest.mark.parametrize(
    ("name", "included", "excluded"),
    [
        ("Group Traits", "SCI", "SCE"),
        ("Specular", "Included", "Excluded"),
        ("Specular Component", "I", "E"),
        ("Geometry", "di:8°", "de:8°"),
        ("Mode", "spin", "spex"),
    ],
)
def test_of_both_specular_modes_sci_is_used_and_named(name, included, excluded, sheet, capfd):
    rows = f"{{p}},{excluded},50,12,18\n{{p}},{included},{{L}},{{a}},{{b}}"
    assert_clean(sheet(table(f"person,{name},L,a,b", rows)))
    assert "SCI rows are used" in capfd.readouterr().err


def test_tiles_are_left_out_of_readings_and_refused_in_a_manifest(sheet, tmp_path, cli):
    for person in "P01", "P02", "White":
        (tmp_path / "photos" / person).mkdir(parents=True)
        (tmp_path / "photos" / person / "a.jpg").touch()
    tiles = "White,96.2,-0.3,1.1\nP01,96.2,-0.3,1.1\nP01,96.1,-0.3,1.1\nP02,45,0.1,-0.4\n"
    path, out = sheet(table() + tiles), tmp_path / "m.csv"
    assert (
        "rows 5-8: no skin"
        in cli("import", path, "--photos", tmp_path / "photos", "--out", out).err
    )
    assert read_manifest(out).rows[["person", "L"]].to_numpy().tolist() == [
        ["P01", 62],
        ["P02", 43.5],
    ]
    with pytest.raises(InputError, match="row 2: no skin"):
        read_manifest(sheet("image,person,L,a,b\na.jpg,1,96.2,-0.3,1.1\n"))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda lab: lab[:, [0, 2, 1]], "swapped"),
        (colour.Lab_to_LCHab, r"L\*C\*h"),
        (lambda lab: colour.XYZ_to_Hunter_Lab(100 * colour.Lab_to_XYZ(lab)), "Hunter Lab"),
    ],
)
@pytest.mark.parametrize("read", [read_readings, read_manifest])
def test_the_numbers_give_away_what_is_not_declared(mistake, cause, read, archive, sheet):
    rows = archive[["person", "L", "a", "b"]][::7].assign(image="a.jpg")
    read(sheet(rows))
    rows[["L", "a", "b"]] = mistake(rows[["L", "a", "b"]].to_numpy())
    with pytest.raises(InputError, match=cause):
        read(sheet(rows))


def test_measured_skin_is_accepted_to_its_extremes(archive, sheet):
    people = archive[["person", "L", "a", "b"]]
    for rows in (
        people,
        people.nsmallest(3, "L"),
        people.nsmallest(40, "L"),
        people.nlargest(40, "L"),
    ):
        assert read_readings(sheet(rows))["skin"].all()
    for reading in "20,3,3.5", "46.6,19.9,8.3", "78,3,11", "38,1.5,13":
        assert read_readings(sheet(f"person,L,a,b\nP01,{reading}\n"))["skin"].all()


def test_what_a_manifest_says_of_its_photos_is_no_setting_and_no_person(sheet):
    photos = "a.jpg,1,60,10,15,D65,0\na.jpg,1,60,10,15,A,10\na.jpg,1,60,10,15,tungsten,20\n"
    assert len(read_manifest(sheet("image,person,L,a,b,Light source,Angle\n" + photos)).rows) == 3
    assert len(read_manifest(sheet("image,name\na.jpg,Beach\na.jpg,\n"), labelled=False).rows) == 2


def test_a_catalogue_need_not_look_like_skin(sheet):
    shades = "Data Name,L,a,b\nWhite,95,0,2\nRose,70,20,9\nPink,75,18,8\nBrick,45,30,14\n"
    assert len(read_shades(sheet(shades)).names) == 4


@pytest.mark.parametrize(
    ("form", "scale"),
    [("r{}", 1), ("{}nm", 100), ("{}", 100), ("SPECTRAL_NM{}", 1), ("%R {} nm", 100)],
)
def test_reflectance_gives_lab_whatever_the_instrument_was_set_to(form, scale, archive, sheet):
    rows = archive.sort_values("L")[::200]
    spectra = {form.format(nm): scale * rows[f"r{nm}"] for nm in range(400, 701, 10)}
    alone = rows[["person"]].assign(image="a.jpg", name=rows["person"], **spectra)
    beside = alone.assign(L=rows["L"], a=rows["a"] - 0.7, b=rows["b"], Observer=10)
    for path in map(sheet, (alone, beside)):
        for lab in (
            read_readings(path)[[*"Lab"]],
            read_manifest(path).rows[[*"Lab"]],
            read_shades(path).lab,
        ):
            np.testing.assert_allclose(lab, rows[[*"Lab"]], atol=0.2)


def test_faulty_reflectance_is_named(archive, sheet, tmp_path):
    rows = archive[:3].drop(columns=[*"Lab"])
    with pytest.raises(InputError, match="lacks 700 nm"):
        read_readings(sheet(rows.drop(columns="r700")))
    with pytest.raises(InputError, match="row 3: reflectance is out of range"):
        read_readings(sheet(rows.assign(r550=[0.25, 25, 0.25])))
    absorbance = rows.set_index("person").map(lambda value: -np.log10(value)).reset_index()
    with pytest.raises(InputError, match="can be skin"):
        toolkit.import_sheet(sheet(absorbance), photos=tmp_path, out=tmp_path / "m.csv")
