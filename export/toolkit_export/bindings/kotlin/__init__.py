"""Kotlin: a contract's types, and the Gradle module around a bundle's TFLite files."""

import re
from collections.abc import Mapping
from pathlib import Path

from toolkit_export.bindings.rendering import render, type_name
from toolkit_export.bundle.record import BundleRecord
from toolkit_export.contract import Contract

BINDINGS = "toolkit.bindings"

_HERE = Path(__file__).parent
_TEMPLATES = _HERE / "templates"
_IMPORTS = re.compile(r"(^import .*\n)+", re.M)  # new names sort differently


def write_kotlin(contract: Contract, sources: Path, package: str = BINDINGS) -> None:
    """Write `package` below a source root such as `src/main/kotlin`."""
    folder, name = sources / package.replace(".", "/"), type_name(contract)
    copy_kotlin(_HERE / "bindings", folder, {BINDINGS: package})
    values = {"name": name, "contract": contract, "package": package}
    render(_TEMPLATES / "Model.kt.jinja", folder / f"{name}Model.kt", **values)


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
    copy_kotlin(_HERE / "sdk", sources, {"sdk": package, BINDINGS: bindings})
    rules = "consumer-rules.pro"
    (module / rules).write_bytes((_HERE / rules).read_bytes())
    for file in module / "build.gradle.kts", sources / "core/Packaged.kt":
        render(_TEMPLATES / f"{file.name}.jinja", file, record=record, package=package)
    return sources


def copy_kotlin(source: Path, destination: Path, packages: Mapping[str, str]) -> None:
    """Copy Kotlin files, with each of `packages` and those below it under its new name."""
    named = re.compile(rf"^(package|import) ({'|'.join(map(re.escape, packages))})\b", re.M)
    for file in source.rglob("*.kt"):
        code = named.sub(lambda m: f"{m[1]} {packages[m[2]]}", file.read_text(encoding="utf-8"))
        code = _IMPORTS.sub(lambda m: "".join(sorted(m[0].splitlines(keepends=True))), code)
        copy = destination / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(code, encoding="utf-8", newline="\n")
