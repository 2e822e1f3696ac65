import colour
import numpy as np
import pytest

import toolkit
from toolkit.data.manifest import read_manifest
from toolkit.simulator import camera
from toolkit.simulator.people import WAVELENGTHS, archive, choose_people
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksums


@pytest.mark.filterwarnings("ignore:Aligning")
def test_labels_are_the_colours_of_their_spectra():
    for person in archive()[::200]:
        spectrum = colour.SpectralDistribution(person.reflectance, WAVELENGTHS)
        xyz = colour.sd_to_XYZ(
            spectrum, illuminant=colour.SDS_ILLUMINANTS["D65"], method="Integration"
        )
        assert np.linalg.norm(colour.XYZ_to_Lab(xyz / 100) - person.lab) < 0.5


def test_a_random_camera_in_daylight_sees_nearly_the_measured_colour():
    rng, daylight = np.random.default_rng(0), colour.SDS_ILLUMINANTS["D65"][WAVELENGTHS]
    errors = []
    for person in archive()[::50]:
        seen = camera.seen_colour(person.reflectance, daylight, camera.random_sensor(rng))
        errors.append(
            np.linalg.norm(colour.XYZ_to_Lab(colour.RGB_to_XYZ(seen, "sRGB")) - person.lab)
        )
    assert np.mean(errors) < 2.5


def test_people_are_balanced_over_lightness():
    lightness = [person.lab[0] for person in choose_people(240, np.random.default_rng(0))]
    assert np.histogram(lightness, [0, 40, 50, 60, 100])[0].tolist() == [60] * 4


def test_a_seed_gives_the_same_photos_and_portraits_change_them(portrait, tmp_path):
    (tmp_path / "faces").mkdir()
    (tmp_path / "faces/ONE.JPG").write_bytes(portrait.read_bytes())
    manifest = toolkit.simulate(tmp_path / "out", people=3, photos=2)
    first = checksums(tmp_path / "out")
    assert read_manifest(manifest).rows["person"].value_counts().tolist() == [2, 2, 2]
    toolkit.simulate(tmp_path / "out", people=3, photos=2)
    assert checksums(tmp_path / "out") == first
    toolkit.simulate(tmp_path / "out", people=3, photos=2, faces=tmp_path / "faces")
    assert checksums(tmp_path / "out") != first


def test_a_folder_with_anything_else_in_it_is_left_alone(tmp_path):
    toolkit.simulate(tmp_path / "out", people=3, photos=1)
    (tmp_path / "out/photos/mine.jpg").touch()
    with pytest.raises(InputError, match="did not write"):
        toolkit.simulate(tmp_path / "out", people=3, photos=1)
    assert (tmp_path / "out/photos/mine.jpg").exists()
