"""Writes a bundle's `app` folder: Gradle, Swift and npm packages, with the self-test."""

from importlib.metadata import distribution
from pathlib import Path

from toolkit_export.base.errors import InputError
from toolkit_export.bindings.generate import (
    BINDINGS,
    copy_kotlin,
    copy_sources,
    render,
    type_name,
    write_kotlin,
    write_swift,
)
from toolkit_export.bindings.web import PACKAGE, write_web
from toolkit_export.bundle.record import BundleRecord

_HERE = Path(__file__).parent
_TEMPLATES = _HERE / "templates"
# iOS, and the macOS that has the same Core ML
_PLATFORMS = {"iOS 16": (16, 13), "iOS 17": (17, 14), "iOS 18": (18, 15)}


def write_app(folder: Path, record: BundleRecord) -> None:
    """Write all of `app` for models that need no code of their own."""
    name = type_name(record.contract)
    # Named after the model, so that one app can hold the packages of several bundles.
    library, package = f"{name}SDK", f"toolkit.{name.lower()}sdk"
    values = {"record": record, "name": name, "library": library, "package": package}
    if "tflite" in record.files:
        sources = write_module(folder, record, package, f"{package}.bindings")
        render(_TEMPLATES / "Loading.kt.jinja", sources / "Loading.kt", **values)
        write_web(folder, record)
    if "coreml" in record.files:
        sources = write_package(folder, record, library)
        render(_TEMPLATES / "Loading.swift.jinja", sources / "Apple/Loading.swift", **values)
    render(_TEMPLATES / "README.md.jinja", folder / "app/README.md", **values)
    write_papers(folder)


def write_module(
    folder: Path, record: BundleRecord, package: str, bindings: str = BINDINGS
) -> Path:
    """Write `app/android`, and return the folder of the Kotlin `package` in it."""
    module = folder / "app/android"
    assets, root = module / "src/main/assets", module / "src/main/kotlin"
    assets.mkdir(parents=True, exist_ok=True)
    for model in record.models:
        path = folder / model.files["tflite"].path
        (assets / path.name).write_bytes(path.read_bytes())
        write_kotlin(model.contract, root, bindings)
    sources = root / package.replace(".", "/")
    copy_kotlin(_HERE / "module/sdk", sources, {"sdk": package, BINDINGS: bindings})
    rules = "consumer-rules.pro"
    (module / rules).write_bytes((_HERE / "module" / rules).read_bytes())
    for file in module / "build.gradle.kts", sources / "core/Packaged.kt":
        render(_TEMPLATES / f"{file.name}.jinja", file, record=record, package=package)
    return sources


def write_package(folder: Path, record: BundleRecord, library: str) -> Path:
    """Write `app/ios`, and return the folder of its one target, `library`."""
    requires = record.files["coreml"].requires
    if requires not in _PLATFORMS:
        raise InputError(
            f"The bundle's Core ML file needs {requires!r}, which this release does not know. "
            "Export the coreml target too."
        )
    ios, macos = _PLATFORMS[requires]
    package = folder / "app/ios"
    sources = package / "Sources" / library
    copy_sources(_HERE / "package", sources)
    for model in record.models:
        path = folder / model.files["coreml"].path
        copy_sources(path, sources / "Model" / path.name)
        write_swift(model.contract, sources)
    values = {"record": record, "name": library, "ios": ios, "macos": macos}
    for file in package / "Package.swift", sources / "Core/Packaged.swift":
        render(_TEMPLATES / f"{file.name}.jinja", file, **values)
    return sources


def write_papers(folder: Path) -> None:
    papers = distribution("skintone-toolkit")
    for name in ("LICENSE", "NOTICE"):
        if not (text := papers.read_text(f"licenses/{name}")):
            raise InputError(f"The toolkit's own {name} is missing. Install the toolkit again.")
        for place in filter(Path.is_dir, (folder / "app", folder / PACKAGE)):  # npm packs its own
            (place / name).write_text(text, encoding="utf-8", newline="\n")
