"""The Kotlin and Swift cores, compiled from a real bundle and run on LiteRT's C library.

Each is built once. Its program answers the questions below in files, which the tests judge.
"""

import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import toolkit
from tests.apps.photos import HEAD_EYES, answer, sheet_photos, whole_photos
from toolkit.data.ranking import rank
from toolkit.data.shades import Shades
from toolkit.domain.bands import BANDS
from toolkit.domain.bar import colour_bar
from toolkit.photos.advice import Advice
from toolkit.photos.align import align
from toolkit.photos.face import Face
from toolkit.predict.session import MAX_FRAMES
from toolkit.sdk.packages import write_app
from toolkit.simulator.faces import drawn_faces
from toolkit_export.base.files import cache_folder, checksum
from toolkit_export.bindings.generate import write_kotlin, write_swift
from toolkit_export.contract import Contract, Features, Image, Tensor
from toolkit_export.run.results import read_results

pytestmark = pytest.mark.mobile

AWKWARD_NAMES = (
    '"); error("x',
    "${error(1)} $name",
    "\\(fatalError()) \\u0022 \\",
    "*/ /* // '''",
    "two\nlines\r\t\0\u2028\u202e",
    "Crème 象牙 🤎",
    "{{ 1 + 1 }} {% raw %}",
)
TOY = Contract(
    name="toy",
    input=Features(name="in", shape=(2, 2), description="*/ code /*\nmore code"),
    outputs=(Tensor(name="top_scores", shape=(2,)), Tensor(name="class", shape=(1,))),
)
PAIR = Contract(
    name="Pair",
    inputs=(Image(name="left_view", shape=(1, 1, 3)), Features(name="engine", shape=(1,))),
    outputs=(
        Tensor(name="label", shape=(1,), dtype="int32"),
        Tensor(name="mask", shape=(2,), dtype="int32"),
    ),
)
FAST_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")  # short runs: halves the CPU time


def photos():
    """(pixels, one eye, the other): every sampling density, tilt, edge and piece of advice."""
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, (700, 901, 3), dtype=np.uint8)
    face = drawn_faces(1, 0)[0][0].repeat(2, axis=0).repeat(2, axis=1)
    eyes = (92.16, 107.52), (163.84, 107.52)
    sepia = face.mean(axis=2, keepdims=True) * (1, 0.86, 0.68)
    return [
        (noise, (400.2, 300.7), (420.9, 296.1)),  # too small
        (noise, (400.2, 300.7), (425.9, 296.1)),  # enlarged
        (noise, (400.0, 300.0), (435.84, 300.0)),  # one to one
        (noise, (300.5, 280.25), (410.0, 350.0)),  # tilted
        (noise, (520.0, 250.0), (440.0, 290.0)),  # right eye first
        (noise, (450.0, 330.0), (450.0, 260.0)),  # one above the other, the lower first
        (noise, (0.0, 3.0), (60.0, 0.0)),  # over the top left corner
        (noise, (820.0, 690.0), (901.0, 700.0)),  # over the bottom right corner
        (noise, (100.0, 300.0), (800.0, 330.0)),  # past the densest sampling
        (face, *eyes),
        (face // 6, *eyes),
        (np.uint8(np.minimum(face * 2.0, 255)), *eyes),
        (np.full_like(face, 140), *eyes),
        *((np.uint8(sepia + kept * (face - sepia)), *eyes) for kept in (0, 0.05, 0.1, 0.2, 0.4)),
    ]


def predictions():
    """(prediction, slider position from end to end), in the float32 that a model gives."""
    random = np.random.default_rng(0)
    cases = [
        (random.uniform([30, 5, 8], [75, 15, 22]), random.uniform(0.5, 6, 3)) for _ in range(9)
    ]
    cases += [((50, -40, -40), (4, 2, 2)), ((55, 10, 16), (50, 0.25, 0.25))]
    cases += [((47, 13, 18), (3, 1, 1)), ((24, 5, 4), (7, 2, 2)), ((42, 12, 17), (1, 0.5, 0.5))]
    for (lab, sigma), position in zip(cases, np.linspace(-1, 1, len(cases)), strict=True):
        axes = Rotation.random(rng=random).as_matrix()
        covariance = np.float16(axes @ np.diag(np.square(sigma)) @ axes.T)  # as a GPU rounds it
        values = {"lab": lab, "axis": axes[:, np.argmax(sigma)], "covariance": covariance}
        values["sigma"] = max(sigma)
        values["bar_lab"] = colour_bar(np.float64(lab), values["axis"], values["sigma"])
        yield SimpleNamespace(**{name: np.float32(v) for name, v in values.items()}), position


def session_frames():
    """(session, advice as bits, whether a surface is known, lab, covariance).

    Session -1 is of two people. Then come short ones of every kind, and an overlong one.
    """
    for lab in [(33, 9, 10), (68, 10, 16)] * 4:
        yield -1, 0, False, np.float32(lab), np.float32(np.diag([9, 2, 1]))
    random = np.random.default_rng(0)
    for session, count in enumerate([*random.integers(1, 12, 30), MAX_FRAMES + 9]):
        person, scatter = random.uniform([15, 5, 8], [85, 15, 22]), random.choice([0.1, 1, 4])
        size, poor_share = random.uniform(0.6, 2), random.choice([0.1, 0.9])
        for _ in range(count):
            axes = Rotation.random(rng=random).as_matrix()
            covariance = axes @ np.diag(np.square(size * random.uniform(1, 3, 3))) @ axes.T
            lab = person + random.normal(0, 15 if random.random() < 0.1 else scatter, 3)
            advice = random.integers(1, 4) * (random.random() < poor_share)
            known = session % 3 == 0 and random.random() < 0.5
            yield session, advice, known, np.float32(lab), np.float32(covariance)


@pytest.fixture(scope="module")
def shades(bundle):
    """The bundle's catalogue, then its first colours again (exact ties) under awkward names."""
    names, lab = (bundle.contract.metadata[key] for key in ("shade_names", "shade_lab"))
    return Shades((*names, *AWKWARD_NAMES), np.array(lab + lab[: len(AWKWARD_NAMES)]))


@pytest.fixture(scope="module")
def built(bundle, shades, tool, repository, build_once):
    def build(folder):
        write_sources(folder, bundle, shades)
        write_questions(folder, bundle)
        {"kotlin": run_kotlin, "swift": run_swift}[folder.name](folder, tool, repository)

    return lambda language: build_once(language, build)


@pytest.fixture(params=["kotlin", "swift"])
def core(request, built):
    return built(request.param)


def write_sources(folder, bundle, shades):
    shutil.copytree(bundle.folder / "app/models", folder / "app/models")
    more = {"shade_names": shades.names, "shade_lab": shades.lab.tolist(), "bands": BANDS}
    more["web_colours"] = True
    contract = bundle.contract.model_copy(update={"metadata": bundle.contract.metadata | more})
    write_app(folder, bundle.record.model_copy(update={"contract": contract}))
    for other in TOY, PAIR:
        write_kotlin(other, folder / "app/android/src/main/kotlin")
        write_swift(other, folder / "app/ios/Sources/SkinToneKit")


def write_questions(folder, bundle):
    shutil.copytree(folder / "app/android/src/main/assets", folder, dirs_exist_ok=True)
    whole_photos()["portrait"].tofile(folder / "portrait.rgb")
    np.savetxt(folder / "sessions.txt", [(*f[:3], *f[3], *f[4].flat) for f in session_frames()])
    np.save(folder / "one-case.npy", bundle.inputs()["image"][:1])
    np.save(folder / "level.npy", np.float32([[0], [127.5]]))
    np.save(folder / "pixel.npy", np.uint8([[[[9, 9, 0]]], [[[9, 9, 255]]]]))
    cases = [(pixels, *one, *other) for pixels, one, other in photos()]
    for pixels, known in sheet_photos().values():
        cases.append((pixels, *np.ravel(HEAD_EYES), *known.rectangle, *known.lab))
    with (folder / "photos.txt").open("w") as file:
        for index, (pixels, *numbers) in enumerate(cases):
            pixels.tofile(folder / f"photo-{index}.rgb")
            print(pixels.shape[1], *numbers, file=file)
    rows = [
        (*p.lab, *p.axis, *p.covariance.flat, position, p.sigma, *p.bar_lab.flat)
        for p, position in predictions()
    ]
    np.savetxt(folder / "rankings.txt", rows)
    (folder / "answers").mkdir()


def swap(source, first, second):
    text = source.read_text()
    assert text.count(first) == text.count(second) == 1
    source.write_text(second.join(part.replace(second, first) for part in text.split(first)))


def run_twice(folder, run_all, run_swapped):
    """Leave the true core's answers in `true/`, and the faulty core's results in `swapped/`."""
    run_all()
    (folder / "answers").rename(folder / "true")
    (folder / "answers").mkdir()
    run_swapped()
    (folder / "answers").rename(folder / "swapped")


def run_kotlin(folder, tool, repository):
    module = folder / "app/android/src/main/kotlin"
    sources = [module / "skintone/core", *module.glob("toolkit/bindings/*.kt")]
    sources += [repository / "android_demo/app/src/main/kotlin/skintone/demo/core"]
    libraries = next(cache_folder().glob("toolchains/kotlin/**/kotlin-test.jar")).parent
    path = f"classes:{libraries}/kotlin-test.jar:{libraries}/kotlin-stdlib.jar"

    def build(*arguments):
        options = [*(f"-J{flag}" for flag in FAST_JVM), "-Werror", "-cp", path]
        tool("kotlinc", *options, "-Xfriend-paths=classes", "-d", "classes", *arguments, cwd=folder)

    def run(*arguments):
        options = [*FAST_JVM, "--enable-native-access=ALL-UNNAMED", "-cp", path]
        tool("java", *options, "skintone.core.AnswersKt", *arguments, cwd=folder)

    def run_swapped():
        swap(module / "skintone/core/Sampler.kt", "rgb[start] =", "rgb[start + 2] =")
        build(module / "skintone/core/Sampler.kt")
        run("self-test")

    (folder / "classes").mkdir()
    build(*sources, repository / "tests/apps/kotlin")
    run_twice(folder, run, run_swapped)


def run_swift(folder, tool, repository):
    package = shutil.copytree(repository / "tests/apps/swift", folder / "app/tests")
    shutil.copytree(repository / "tests/apps/litert", package / "Sources/LiteRT")
    shutil.copytree(repository / "ios_demo/SkinToneDemo/Core", package / "Tests/CoreTests/Demo")
    shutil.copy(repository / "ios_demo/SkinToneDemo.xcodeproj/project.pbxproj", folder)
    link = [f"-Xlinker={flag}" for flag in (f"-L{folder}", "-lLiteRt", f"-rpath={folder}")]
    options = [
        "--package-path",
        package,
        "-debug-info-format",
        "none",
        "-Xswiftc=-warnings-as-errors",
    ]

    def run(*selection):
        tool("with-swift", "swift", "build", "--build-tests", *options, *link)
        tests = package / ".build/debug/CoreTestsPackageTests.xctest"
        return tool("with-swift", tests, *selection, cwd=folder)

    def run_swapped():
        swap(folder / "app/ios/Sources/SkinToneKit/Core/Line.swift", "rgb[0] =", "rgb[2] =")
        run("CoreTests.Answers/testSelfTest")

    run_twice(folder, lambda: (folder / "xctest.log").write_text(run()), run_swapped)


def answers(core, name):
    return [line.split() for line in (core / f"true/{name}.txt").read_text().splitlines()]


def test_check_passes_the_self_tests_results(core, bundle, cli):
    results = core / "true/results.json"
    outcome = cli("check", bundle.folder, "--results", results, "--max-latency-ms", 60_000)
    assert outcome.code == 0, outcome
    (run,) = read_results(results).runs
    assert len(run.timings.inference_ms) == len(bundle.inputs()["image"])
    assert list(read_results(results).absent.values()) == ["No GPU here."] * 2


def test_a_results_file_carries_a_second_model_and_its_integers(core, bundle):
    results = read_results(core / "true/two-models.json")
    (second,) = results.other_models
    assert (results.format, results.model_id) == (2, bundle.record.model_id)
    outputs = {name: (v.dtype, v.tolist()) for name, v in second.runs[0].outputs.items()}
    assert second.model_id == "second"
    assert second.inputs_sha256 == f"{checksum(core / 'level.npy')},{checksum(core / 'pixel.npy')}"
    assert outputs == {
        "x": (np.float32, [[0, -np.inf], [127.5, -np.inf]]),
        "topClass": (np.uint8, [[0, 1], [255, 1]]),
        "wide": (np.int32, [[-1], [254]]),
    }


def test_check_exits_3_for_accelerators_that_refuse_the_model_or_stop(core, bundle, cli):
    outcome = cli("check", bundle.folder, "--results", core / "true/refused.json")
    assert outcome.code == 3
    assert "Unknown operation." in outcome.out and "The driver hung up." in outcome.out


def test_check_fails_a_core_with_red_and_blue_swapped(core, bundle, cli):
    outcome = cli("check", bundle.folder, "--results", core / "swapped/results.json")
    assert outcome.code == 1
    assert "lab: mean" in outcome.out + outcome.err


def test_crop_advice_and_colour_for_given_eyes_are_pythons(core, bundle, model):
    seen = set()
    window = tuple(slice(*ends) for ends in bundle.contract.metadata["window"])
    for index, (pixels, *eyes) in enumerate(photos()):
        (word,), advice, colour, crop = answers(core, f"photo-{index}")
        lab, crop = colour[:3], np.array(crop, dtype=np.uint8).reshape(128, 128, 3)
        difference = crop[window].astype(int) - align(pixels, *eyes)[window]
        assert np.abs(difference).max() <= 1
        assert np.mean(difference != 0) < 0.01  # only near halves may round the other way
        expected = answer(model, pixels, Face(*eyes))
        assert advice == expected.get("advice", [])
        assert word == expected.get("reason", model.colour_id)
        np.testing.assert_allclose(np.float64(lab), expected.get("lab", []), atol=0.15)
        if lab and eyes == sorted(eyes):
            np.testing.assert_allclose(np.float64(lab), model.run(crop[None])["lab"][0], atol=1e-3)
        seen.update(advice, [word])
    assert seen >= {*Advice, "no_colour", "too_small"}


def test_a_known_surface_gives_pythons_whole_answer_or_refusal(core, model):
    for index, (name, (pixels, known)) in enumerate(sheet_photos().items(), len(photos())):
        (word,), _, theirs, _ = answers(core, f"photo-{index}")
        if name in set(toolkit.Refusal):
            assert word == name
            continue
        ours = model.predict(pixels, Face(*HEAD_EYES), reference=known)
        expected = [*ours.lab, *ours.covariance.flat, *ours.bar_lab.flat, ours.uncertain]
        np.testing.assert_allclose(np.float64(theirs), expected, atol=0.15)


def test_sessions_are_pythons(core, bundle, shades):
    model, sessions, kinds = toolkit.load(bundle.folder, shades), {}, set()
    some, paper = model.predict(whole_photos()["head"]), sheet_photos()["paper"][1]
    for theirs, frame in zip(answers(core, "sessions"), session_frames(), strict=True):
        number, bits, known, lab, covariance = frame
        advice = tuple(one for bit, one in enumerate(Advice) if bits >> bit & 1)
        new = replace(some, lab=np.float64(lab), covariance=np.float64(covariance), advice=advice)
        new = replace(new, reference=paper if known else None)
        ours = sessions.setdefault(number, toolkit.Session(model)).add(new)
        expected = [*ours.lab, *ours.axis, ours.log_det, *ours.covariance.flat, *ours.bar_lab.flat]
        expected += [ours.uncertain, ours.settled, ours.disagree, ours.frames]
        expected.append(sum(1 << bit for bit, one in enumerate(Advice) if one in ours.advice))
        expected += [ours.ranking().matches[0].index, *ours.left_out]
        np.testing.assert_allclose(np.float64(theirs[1:]), expected, atol=1e-6)
        assert float(theirs[0]) == pytest.approx(ours.bar_srgb[0, 0], abs=1e-3)
        flags = ours.uncertain, ours.settled, ours.disagree, ours.advice, ours.left_out
        kinds.update(enumerate(map(bool, flags)))
    assert len(kinds) == 2 * 5


def test_ranking_is_pythons(core, shades):
    verdicts = set()
    for index, (prediction, position) in enumerate(predictions()):
        *matches, (nothing_close, *neighbours) = answers(core, f"ranking-{index}")
        ranking = rank(prediction, shades, position)
        expected = [(m.index, m.score, m.delta_e, m.close) for m in ranking.matches]
        np.testing.assert_allclose(np.float64(matches), expected, rtol=1e-9)
        assert json.loads(nothing_close) == ranking.nothing_close
        pair = ranking.warmer, ranking.cooler
        assert [*map(int, neighbours)] == [match.index if match else -1 for match in pair]
        verdicts.update(enumerate(map(bool, (ranking.nothing_close, *pair))))
    assert len(verdicts) == 2 * 3


def test_bars_that_follow_sigma_and_fixed_ones_are_pythons(core):
    expected = [
        colour_bar(np.float64(p.lab), np.float64(p.axis), float(p.sigma), length).ravel()
        for p, _ in predictions()
        for length in (None, 8)
    ]
    np.testing.assert_allclose(np.float64(answers(core, "bars")), expected, atol=1e-9)


def test_a_fixed_bar_reaches_both_languages(bundle, tmp_path):
    shutil.copytree(bundle.folder / "app/models", tmp_path / "app/models")
    metadata = bundle.contract.metadata | {"bar_length": 8.0}
    del metadata["bar_sigmas"]
    contract = bundle.contract.model_copy(update={"metadata": metadata})
    write_app(tmp_path, bundle.record.model_copy(update={"contract": contract}))
    assert "FIXED_BAR: Double? = 8.0\n" in next(tmp_path.rglob("Rules.kt")).read_text()
    assert "fixedBar: Double? = 8.0\n" in next(tmp_path.rglob("Rules.swift")).read_text()


def test_shade_names_stay_text(core, shades):
    assert tuple(bytes.fromhex(row[0]).decode() for row in answers(core, "shades")) == shades.names


def test_swatches_are_colour_sciences(core, shades):
    import colour

    swatches = np.float64([row[1:] for row in answers(core, "shades")])
    expected = colour.XYZ_to_sRGB(colour.Lab_to_XYZ(shades.lab)).clip(0, 1)
    np.testing.assert_allclose(swatches, expected, atol=1e-3)


def test_kotlin_behaviours_hold(built):
    outcomes = (built("kotlin") / "true/behaviours.txt").read_text().splitlines()
    assert outcomes
    assert [line for line in outcomes if not line.endswith("Success(kotlin.Unit)")] == []


def test_swift_behaviours_hold(built):
    assert "Test Suite 'Behaviours' passed" in (built("swift") / "xctest.log").read_text()


def test_swift_finds_its_core_ml_package_with_the_recorded_checksum(built, bundle):
    assert answers(built("swift"), "checksum") == [[bundle.record.files["coreml"].sha256]]


@pytest.fixture
def xcode_objects(built):
    return json.loads((built("swift") / "true/project.json").read_text())["objects"]


def test_xcode_project_refers_only_to_what_exists(xcode_objects, repository, bundle):
    demo = repository / "ios_demo"
    project = demo / "SkinToneDemo.xcodeproj"
    scheme = (project / "xcshareddata/xcschemes/SkinToneDemo.xcscheme").read_text()
    everything = (project / "project.pbxproj").read_text() + scheme
    mentions = Counter(re.findall(r"\b[0-9A-F]{24}\b", everything))
    assert set(mentions) == set(xcode_objects)
    assert min(mentions.values()) > 1  # no object is only defined

    sources = [o for o in xcode_objects.values() if o.get("sourceTree") != "BUILT_PRODUCTS_DIR"]
    paths = [path for o in sources if (path := o.get("path") or o.get("relativePath"))]
    assert len(paths) == 4
    for path in paths:
        assert (demo / path.replace("../build/demo", str(bundle.folder))).exists()


def test_xcode_leaves_the_reference_cases_out_of_a_release(xcode_objects):
    (app,) = (o for o in xcode_objects.values() if o.get("productName") == "SkinToneDemo")
    listed = xcode_objects[app["buildConfigurationList"]]["buildConfigurations"]
    excluded = {
        configuration["name"]: configuration["buildSettings"].get("EXCLUDED_SOURCE_FILE_NAMES")
        for configuration in map(xcode_objects.get, listed)
    }
    assert excluded == {"Debug": None, "Release": "verify"}
