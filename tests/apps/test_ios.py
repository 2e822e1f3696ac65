"""A bundle's whole Swift package, compiled and run against standins/apple."""

import json
import shutil

import numpy as np
import pytest

import toolkit
from tests.apps import marks
from tests.apps.frames import assert_pythons_answers, frames, read_answers, write_frames
from tests.apps.photos import answer, frame
from toolkit.photos.align import align
from toolkit.photos.fitting import fit_photo
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.run.results import read_results

pytestmark = pytest.mark.mobile

FRAMEWORKS = ["AppleFoundation", "CoreGraphics", "CoreVideo", "CoreML", "CryptoKit", "ImageIO"]
# What Swift Package Manager generates for a target with resources.
RESOURCES = """import Foundation
extension Bundle { static let module = Bundle(path: "SkinToneKit")! }
"""
README = """import CoreGraphics
import CoreVideo
import SkinToneKit
func example(cgImage: CGImage, buffer: CVPixelBuffer) async throws {
%s}
"""
ENCODINGS = ["bgra", "601-full", "601-video", "709-full", "709-video"]
FLOAT32, INT32 = 0x10020, 0x20020


def array(sizes, code=FLOAT32):
    return {"multiArrayConstraint": {"sizes": list(sizes), "code": code}}


DOUBLER = {
    "inputDescriptionsByName": {"numbers": array([1, 2, 3])},
    "outputDescriptionsByName": {"twice": array([1, 3, 2])},
}
MINUS = {  # the suffix is that of a name which Core ML reserves
    "inputDescriptionsByName": {"a": array([1, 2]), "b_workaround": array([1, 2])},
    "outputDescriptionsByName": {"whole_workaround": array([1, 2, 1], INT32)},
}


@pytest.fixture(scope="module")
def swiftc(tool):
    def run(folder, mode, *arguments):
        options = ["-swift-version", mode, "-warnings-as-errors", "-wmo", "-I.", "-L."]
        tool("with-swift", "swiftc", *options, *arguments, cwd=folder)

    return run


def describe(package):
    """The Core ML package's own inputs and outputs, for the stand-in's `MLModelDescription`."""
    import coremltools

    def feature(kind):
        if kind.HasField("imageType"):
            size = {"pixelsWide": kind.imageType.width, "pixelsHigh": kind.imageType.height}
            return {"imageConstraint": size}
        return array(kind.multiArrayType.shape, kind.multiArrayType.dataType)

    description = coremltools.utils.load_spec(str(package)).description
    return {
        f"{side}DescriptionsByName": {f.name: feature(f.type) for f in getattr(description, side)}
        for side in ("input", "output")
    }


def kit(folder):
    return ["-module-name", "SkinToneKit", *sorted(folder.glob("SkinToneKit/**/*.swift"))]


@pytest.fixture(scope="module")
def built(build_once, bundle, examples, tool, swiftc, repository):
    here = repository / "tests/apps"

    def build(folder):
        shutil.copytree(bundle.folder / "app/ios/Sources/SkinToneKit", folder / "SkinToneKit")
        (folder / "SkinToneKit/Resources.swift").write_text(RESOURCES)
        library = ["-O", "-emit-library", "-static", "-emit-module"]
        for name in FRAMEWORKS:
            source = here / f"standins/apple/{name}.swift"
            swiftc(folder, "6", *library, "-module-name", name, source)
        swiftc(folder, "5", *library, "-enable-testing", *kit(folder))

        header = here / "litert/include/litert.h"
        (folder / "module.modulemap").write_text(f'module LiteRT {{ header "{header}" }}')
        (folder / "Readme.swift").write_text(README % examples("swift"))
        app = [here / "shells/App.swift", here / "shells/Frames.swift", folder / "Readme.swift"]
        app += [here / "shells/Buffers.swift", here / "swift/Tests/CoreTests/Desktop.swift"]
        libraries = [f"-l{name}" for name in ("SkinToneKit", *reversed(FRAMEWORKS), "litert")]
        swiftc(folder, "6", "-O", *app, *libraries, "-Xlinker", f"-rpath={folder}", "-o", "app")

        write_frames(folder, [*frames(ENCODINGS), frame("tall-strip", "p3"), frame("head", "p3")])
        for model in bundle.models.values():
            shutil.copy(model.model_path("tflite"), folder)
        for package in folder.glob("SkinToneKit/Model/*.mlpackage"):
            (folder / f"{package.stem}.json").write_text(json.dumps(describe(package)))
        (folder / "Doubler.json").write_text(json.dumps(DOUBLER))
        (folder / "Minus.json").write_text(json.dumps(MINUS))
        (folder / "caches").mkdir()
        tool("with-swift", "env", f"TMPDIR={folder}", "./app", cwd=folder)

    return build_once("ios", build)


def test_compiled_models_are_cached_under_their_checksums(built, bundle):
    cached = {path.name for path in (built / "caches").iterdir()}
    assert cached == {f"{model.files['coreml'].sha256}.mlmodelc" for model in bundle.record.models}


def test_whole_photos_and_camera_frames_get_pythons_answers(built, model):
    answers = read_answers(built / "answers.txt")[:-2]
    assert_pythons_answers(answers, frames(ENCODINGS), model)


def from_display_p3(pixels):
    import colour

    curves = {"apply_cctf_decoding": True, "apply_cctf_encoding": True}
    srgb = colour.RGB_to_RGB(pixels / 255, "Display P3", "sRGB", **curves)
    return np.uint8(255 * srgb.clip(0, 1) + 0.5)


def test_a_surface_in_display_p3_is_converted(built, model):
    theirs, given = read_answers(built / "answers.txt")[-2], frame("tall-strip", "p3")
    face = toolkit.Face(*map(tuple, theirs["eyes"]))
    whole, face_alone = from_display_p3(given.upright), from_display_p3(given.upright)
    face_alone[296:] = given.upright[296:]
    answers = [answer(model, one, face, given.reference) for one in (whole, face_alone)]
    labs = [one.get("lab", [np.inf] * 3) for one in answers]  # a refusal is far from any colour
    converted, unconverted = np.linalg.norm(np.subtract(labs, theirs["lab"]), axis=1)
    assert converted < min(0.5, unconverted)


def test_a_frame_in_display_p3_is_converted(built, model):
    theirs = read_answers(built / "answers.txt")[-1]
    crop = align(frame("head", "p3").upright, *theirs["eyes"])
    crops = np.stack([from_display_p3(crop), crop])
    labs = model.run(crops)["lab"]
    converted, unconverted = np.linalg.norm(labs - theirs["lab"], axis=1)
    assert converted < 0.15 < unconverted


def test_a_buffer_whose_colours_are_unknown_is_refused(built):
    format_error, matrix_error = (built / "errors.txt").read_text().splitlines()
    assert "format 32 cannot be read" in format_error and "MatrixKey is missing" in matrix_error


def test_the_self_test_of_the_skin_model_alone_leaves_the_others_not_run(built, bundle, cli):
    outcome = cli("check", bundle.folder, "--results", built / "skin-alone.json", "--json")
    statuses = {(v["model"], v["status"]) for v in json.loads(outcome.out)["parity"]}
    others = "FaceFinder", "SkinReference", "PhotoQuality"
    assert statuses == {("SkinTone", "passed"), *((name, "not run") for name in others)}


def test_check_passes_the_self_test_of_a_phone_without_a_neural_engine(built, bundle, cli):
    outcome = cli("check", bundle.folder, "--results", built / "results.json")
    assert outcome.code == 0, outcome
    assert list(read_results(built / "results.json").absent) == ["neural-engine"]


def test_the_engine_copies_into_and_out_of_padded_arrays(built):
    doubled = json.loads((built / "doubled.json").read_text())
    assert doubled == [[2, 4, 6, 8, 10, 12], [14, 16, 18, 20, 22, 24]]


def test_the_engine_binds_several_inputs_and_reads_integers(built):
    assert json.loads((built / "minus.json").read_text()) == {"whole": [-7, 4]}


@pytest.fixture
def run_shell(built, swiftc, tool, repository):
    """Compile a bundle's package, and run an app that links it beside the skin bundle's."""

    def run(bundle, library, *shells):
        folder, here = bundle.folder, repository / "tests/apps"
        sources = shutil.copytree(folder / "app/ios/Sources" / library, folder / library)
        (sources / "Resources.swift").write_text(RESOURCES.replace("SkinToneKit", library))
        for name, model in bundle.models.items():
            (folder / f"{name}.json").write_text(json.dumps(describe(model.model_path("coreml"))))
        (folder / "caches").mkdir()
        paths = f"-I{built}", f"-L{built}"
        options = "-emit-library", "-static", "-emit-module", "-module-name", library
        swiftc(folder, "6", *paths, *options, *sources.rglob("*.swift"))
        app = (
            *(here / "shells" / name for name in shells),
            here / "swift/Tests/CoreTests/Desktop.swift",
        )
        links = [f"-l{name}" for name in (library, "SkinToneKit", *reversed(FRAMEWORKS), "litert")]
        swiftc(folder, "6", *paths, *app, *links, "-Xlinker", f"-rpath={built}", "-o", "other")
        tool("with-swift", "env", f"TMPDIR={folder}", "./other", cwd=folder)
        return folder

    return run


def test_another_networks_package_works_and_fits_in_the_same_app(run_shell, other_bundle, cli):
    folder = run_shell(other_bundle, "TintSDK", "OtherApp.swift")
    assert (folder / "label.txt").read_text() == other_bundle.contract.metadata["labels"][1]
    assert cli("check", folder, "--results", folder / "results.json").code == 0


def test_a_projects_package_loads_each_model_by_name(run_shell, mixed_bundle):
    folder = run_shell(mixed_bundle, "ShopSDK", "Shop.swift")
    assert (folder / "swift.txt").read_text("utf-8") == "1.5 7.0 002 é\\(x)\n${y}"


def test_pictures_of_any_size_get_pythons_predictions(run_shell, marks_bundle, tmp_path):
    bundle = open_bundle(shutil.copytree(marks_bundle.folder, tmp_path / "marks"))
    given = marks.frames(["rgb", "bgra", "709-video"], [1, 2, 6, 7])
    write_frames(bundle.folder, [*given, frame("head", "p3")])
    folder = run_shell(bundle, "BoxesSDK", "Marks.swift", "Buffers.swift")
    *answers, of_p3 = read_answers(folder / "answers.txt")
    marks.assert_right_predictions(answers, given, bundle)
    unconverted = fit_photo(frame("head").upright, 32, 48, "whole").pixels
    assert (
        np.abs(of_p3["Copy"]["numbers"] - np.int64(from_display_p3(unconverted)).ravel()).max() <= 2
    )


def test_the_package_compiles_in_swift_6_mode(built, swiftc):
    # Data races are found only after type checking, in the intermediate language.
    swiftc(built, "6", "-emit-sil", "-o", "/dev/null", *kit(built))
