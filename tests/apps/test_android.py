"""A bundle's whole Android module, compiled and run against standins/, and the demo's resources."""

import json
import re
import shutil
from zipfile import ZipFile

import pytest

from tests.apps import marks
from tests.apps.frames import assert_pythons_answers, frames, read_answers, write_frames
from toolkit_export.base.files import cache_folder
from toolkit_export.run.results import read_results

pytestmark = pytest.mark.mobile

FAST_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
ENCODINGS = ["601-full"]
PLATFORM = ["android", "litert"]
KOTLIN_OF_AGP_9 = ("-language-version=2.2", "-api-version=2.2")
README = """import skintone.SkinTone
import skintone.core.*
class PlaneProxy(val buffer: java.nio.ByteBuffer, val rowStride: Int, val pixelStride: Int)
class ImageInfo(val rotationDegrees: Int)
class ImageProxy(
    val width: Int, val height: Int, val planes: Array<PlaneProxy>, val imageInfo: ImageInfo
)
fun example(context: android.content.Context, bitmap: android.graphics.Bitmap, image: ImageProxy) {
%s}
"""


def installed(pattern):
    return next((cache_folder() / "toolchains").glob(pattern))


def class_path(folders):
    return ":".join([*folders, str(installed("kotlin/**/kotlin-stdlib.jar"))])


@pytest.fixture(scope="module")
def kotlinc(tool):
    """Compile for Java 8: its library is the nearest to Android's, and ProGuard 6 can read it."""

    def run(folder, output, sources, uses, target="-Xjdk-release=8"):
        options = [*(f"-J{flag}" for flag in FAST_JVM), "-Werror", *KOTLIN_OF_AGP_9, target]
        tool("kotlinc", *options, "-cp", class_path(uses), "-d", output, *sources, cwd=folder)

    return run


@pytest.fixture(scope="module")
def run_app(tool):
    def run(folder, answers, classes):
        answers.mkdir()
        options = [*FAST_JVM, "--enable-native-access=ALL-UNNAMED", "-cp", class_path(classes)]
        tool("java", *options, "AppKt", answers, cwd=folder)
        return answers

    return run


@pytest.fixture(scope="module")
def built(build_once, bundle, examples, tool, kotlinc, run_app, repository):
    here = repository / "tests/apps"

    def build(folder):
        shutil.copytree(bundle.folder / "app/android", folder / "module")
        write_frames(folder, frames(ENCODINGS))
        options = ["--release", "8", "-Xlint:all,-options", "-Werror", "-d", folder / "android"]
        tool("javac", *options, *here.glob("standins/android/**/*.java"))
        kotlinc(folder, "litert", [here / "standins/litert"], ["android"])
        kotlinc(folder, "skintone", ["module/src/main/kotlin"], PLATFORM)
        app = here / "shells/App.kt", here / "shells/Frames.kt", here / "kotlin/Desktop.kt"
        (folder / "Readme.kt").write_text(README % examples("kotlin"))
        app += here / "shells/Bitmaps.kt", folder / "Readme.kt"
        kotlinc(folder, "app", app, [*PLATFORM, "skintone"], target="-jvm-target=1.8")
        run_app(folder, folder / "debug", [*PLATFORM, "skintone", "app"])

    return build_once("android", build)


def test_whole_photos_and_camera_frames_get_pythons_answers(built, model):
    answers = read_answers(built / "debug/frames.txt")
    assert_pythons_answers(answers, frames(ENCODINGS), model)


def test_the_self_test_of_the_skin_model_alone_leaves_the_others_not_run(built, bundle, cli):
    outcome = cli("check", bundle.folder, "--results", built / "debug/skin-alone.json", "--json")
    statuses = {(v["model"], v["status"]) for v in json.loads(outcome.out)["parity"]}
    others = "FaceFinder", "SkinReference", "PhotoQuality"
    assert statuses == {("SkinTone", "passed"), *((name, "not run") for name in others)}


def test_check_passes_the_self_test_of_a_phone_without_a_gpu(built, bundle, cli):
    results = built / "debug/results.json"
    outcome = cli("check", bundle.folder, "--results", results)
    assert outcome.code == 0, outcome
    assert list(read_results(results).absent.values()) == ["Its GPU lacks OpenGL ES 3.1."] * 2


def test_the_engine_binds_several_inputs_and_reads_integers(built):
    assert (built / "debug/differences.txt").read_text() == "{exact=-7.5} {whole=-7}"


def test_another_networks_module_works_and_fits_in_the_same_app(
    built, other_bundle, kotlinc, tool, cli, repository
):
    folder, platform = other_bundle.folder, [str(built / name) for name in PLATFORM]
    kotlinc(folder, "tint", ["app/android/src/main/kotlin"], platform)
    kotlinc(folder, "main", [repository / "tests/apps/shells/OtherApp.kt"], [*platform, "tint"])
    tool(
        "java", *FAST_JVM, "-cp", class_path([*platform, "tint", "main"]), "OtherAppKt", cwd=folder
    )
    assert (folder / "label.txt").read_text() == other_bundle.contract.metadata["labels"][1]
    assert cli("check", folder, "--results", folder / "results.json").code == 0
    ours, skins = (
        {file.relative_to(classes) for file in classes.rglob("*.class")}
        for classes in (folder / "tint", built / "skintone")
    )
    assert ours and not ours & skins


def test_a_projects_module_loads_each_model_by_name(built, mixed_bundle, kotlinc, tool, repository):
    folder, platform = mixed_bundle.folder, [str(built / name) for name in PLATFORM]
    sources = ["app/android/src/main/kotlin", repository / "tests/apps/shells/Shop.kt"]
    kotlinc(folder, "shop", sources, platform)
    tool("java", *FAST_JVM, "-cp", class_path([*platform, "shop"]), "ShopKt", cwd=folder)
    assert (folder / "kotlin.txt").read_text("utf-8") == "1.5 7.0 002 é\\(x)\n${y}"


def test_pictures_of_any_size_get_pythons_predictions(
    built, marks_bundle, kotlinc, tool, repository, tmp_path
):
    here, platform = repository / "tests/apps", [str(built / name) for name in PLATFORM]
    shutil.copytree(marks_bundle.folder / "app", tmp_path / "app")
    shutil.copy(built / "liblitert.so", tmp_path)
    write_frames(tmp_path, given := marks.frames(["rgb", *ENCODINGS], [1, 2, 6, 7]))
    sources = [
        here / name for name in ("shells/Marks.kt", "shells/Bitmaps.kt", "kotlin/Desktop.kt")
    ]
    kotlinc(tmp_path, "marks", ["app/android/src/main", *sources], platform, "-jvm-target=1.8")
    options = "--enable-native-access=ALL-UNNAMED", "-cp", class_path([*platform, "marks"])
    tool("java", *FAST_JVM, *options, "MarksKt", cwd=tmp_path)
    marks.assert_right_predictions(read_answers(tmp_path / "answers.txt"), given, marks_bundle)


@pytest.fixture
def release(built, tool, run_app, tmp_path):
    """Shrink and rename the app, the module and LiteRT under some keep rules, and run the app."""
    java = tmp_path / "java.jar"
    with ZipFile(installed("kotlin/lib/jvm/lib/ct.sym")) as releases, ZipFile(java, "w") as jar:
        for name in releases.namelist():  # Java 8's classes, stamped with a version ProGuard knows
            if found := re.fullmatch(r"8\w*/java.base/(.*)\.sig", name):
                content = releases.read(name)
                jar.writestr(f"{found[1]}.class", content[:6] + b"\0\x34" + content[8:])

    def run(rules):
        shrunk = tmp_path / "release.jar"
        options = ["-injars", "app:skintone:litert", "-outjars", f"{shrunk}(**.class)"]
        options += ["-libraryjars", f"{class_path(['android', str(java)])}(!META-INF/**)"]
        options += ["-dontoptimize", "-dontnote", rules]
        options.append("-dontwarn Desktop*,org.jetbrains.annotations.*")
        options.append("-keep class AppKt { public static void main(...); }")
        proguard = installed("android/usr/share/java/proguard.jar")
        tool("java", *FAST_JVM, "-jar", proguard, *options, cwd=built)
        return run_app(built, tmp_path / "release", ["android", str(shrunk)])

    return run


@pytest.mark.parametrize("usual", ["", "-keep class org.tensorflow.lite.** { *; }"])
def test_a_shrunk_app_gives_the_same_colours_and_passes_the_check(
    built, release, bundle, cli, usual
):
    answers = release(f"{usual} @module/consumer-rules.pro")
    assert (answers / "frames.txt").read_text() == (built / "debug/frames.txt").read_text()
    assert cli("check", bundle.folder, "--results", answers / "results.json").code == 0


@pytest.mark.parametrize(
    ("rule", "error"),
    [("GpuDelegate", "ClassNotFoundException"), ("native <methods>", "UnsatisfiedLinkError")],
)
def test_a_shrunk_app_breaks_without_either_keep_rule(built, release, rule, error):
    lines = (built / "module/consumer-rules.pro").read_text().splitlines()
    with pytest.raises(AssertionError, match=error):
        release(" ".join(line for line in lines if line.startswith("-") and rule not in line))


@pytest.fixture
def demo(repository, tmp_path):
    return shutil.copytree(repository / "android_demo/app", tmp_path / "app")


def link(demo, tool):
    """Link the manifest and the resources, and look up each resource that the Kotlin names."""
    gradle = dict(re.findall(r'(\w+) = "?([\w.]+)', (demo / "build.gradle.kts").read_text()))
    main = demo / "src/main"
    manifest = (main / "AndroidManifest.xml").read_text()
    named = manifest.replace("<manifest", f'<manifest package="{gradle["namespace"]}"', 1)
    (main / "AndroidManifest.xml").write_text(named)  # as Gradle does
    tool("aapt2", "compile", "--dir", "res", "-o", "res.zip", cwd=main)
    options = ["-I", installed("android/**/framework-res.apk"), "--manifest", "AndroidManifest.xml"]
    options += ["--min-sdk-version", gradle["minSdk"], "--output-text-symbols", "R.txt"]
    tool("aapt2", "link", *options, "-o", "demo.apk", "res.zip", cwd=main)
    defined = re.findall(r"^int (\w+) (\w+)", (main / "R.txt").read_text(), re.MULTILINE)
    code = "".join(file.read_text() for file in main.rglob("*.kt"))
    used = set(re.findall(r"\bR\.(\w+)\.(\w+)", code))
    assert used
    assert not used - set(defined), f"Kotlin names {used - set(defined)}, which no resource defines"


def test_the_demos_manifest_and_resources_link(demo, tool):
    link(demo, tool)


@pytest.mark.parametrize(
    ("file", "right", "wrong", "error"),
    [
        ("AndroidManifest.xml", "android:exported", "android:exportd", "exportd not found"),
        ("AndroidManifest.xml", "@drawable/icon", "@drawable/logo", "logo.* not found"),
        ("res/values/strings.xml", "Skin tone", "Skin's tone", "unescaped apostrophe"),
        ("res/values/strings.xml", '"welcome"', '"hello"', "Kotlin names.*welcome"),
    ],
)
def test_linking_finds_a_planted_fault(demo, tool, file, right, wrong, error):
    source = demo / "src/main" / file
    source.write_text(source.read_text().replace(right, wrong))
    with pytest.raises(AssertionError, match=error):
        link(demo, tool)
