"""Style and syntax of all Kotlin and Swift, the platform shells and the generated code included."""

import re

import pytest

pytestmark = pytest.mark.mobile


@pytest.fixture
def packages(starter_bundle, marks_bundle):
    return starter_bundle("int8") / "app", marks_bundle.folder / "app"


def test_kotlin_parses_and_passes_ktlint(tool, repository, packages):
    folders = repository / "android_demo", repository / "tests/apps", *packages
    sources = [file for folder in folders for file in folder.rglob("*.kt*") if file.is_file()]
    assert {"MainActivity.kt", "LiteRtEngine.kt", "build.gradle.kts"} <= {f.name for f in sources}
    sources += repository.glob("benchmarks/frames/*.kt")
    tool("ktlint", f"--editorconfig={repository / 'android_demo/.editorconfig'}", *sources)


def test_swift_parses_and_passes_swift_format(tool, repository, packages):
    folders = repository / "ios_demo", repository / "tests/apps", *packages
    sources = [file for folder in folders for file in folder.rglob("*.swift")]
    sources += repository.glob("benchmarks/frames/*.swift")
    assert {"DemoView.swift", "CoreMLEngine.swift"} <= {file.name for file in sources}
    tool(
        "with-swift", "swiftc", "-frontend", "-parse", *(f for f in sources if f.stem != "Package")
    )
    tool("with-swift", "swift", "format", "lint", "--strict", *sources)


def test_the_ios_demo_shows_the_whole_frame_that_it_reads(repository):
    """UIKit cannot run here, so this reads the setting."""
    view = (repository / "ios_demo/SkinToneDemo/CameraView.swift").read_text()
    assert re.findall(r"videoGravity = \.(\w+)", view) == ["resizeAspect"]


def test_the_workflows_pass_actionlint(tool, repository):
    workflows = sorted(repository.glob(".github/workflows/*.yml"))
    assert len(workflows) == 2
    tool("actionlint", *workflows)
