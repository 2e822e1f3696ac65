"""JavaScript: a bundle's npm package, and that package as plain static files."""

import hashlib
import json
from pathlib import Path

from toolkit_export.base.errors import InputError
from toolkit_export.bindings.rendering import copy_sources, render, type_name
from toolkit_export.bundle.folder import Bundle
from toolkit_export.bundle.record import BundleRecord
from toolkit_export.run.web import runtime

PACKAGE = "app/web"

_HERE = Path(__file__).parent


def write_web(folder: Path, record: BundleRecord) -> None:
    """Write the package into a bundle's folder, around the TFLite files that lie there."""
    package = folder / PACKAGE
    copy_sources(_HERE / "package", package)
    copy_sources(runtime.ENGINE, package / "engine")
    (package / "models").mkdir(exist_ok=True)
    for model in record.models:
        content = (folder / model.files["tflite"].path).read_bytes()
        (package / f"models/{model.contract.name}.tflite").write_bytes(content)
    models = {type_name(model.contract): model for model in record.models}
    for name in "models.js", "models.d.ts", "urls.js":
        render(_HERE / f"templates/{name}.jinja", package / "bindings" / name, models=models)
    manifest = {
        "name": f"{record.package_name.lower()}-web",
        "version": f"1.0.0-model-{_id_of_all(record)}",  # so that npm tells two bundles apart
        "description": record.contract.description,
        "private": True,
        "type": "module",
        "types": "./api.d.ts",
        "exports": {"types": "./api.d.ts", "default": "./index.js"},
        "dependencies": {f"@litertjs/{name}": runtime.VERSION for name in runtime.PACKAGES},
    }
    text = json.dumps(manifest, indent=2) + "\n"
    (package / "package.json").write_text(text, encoding="utf-8", newline="\n")


def _id_of_all(record: BundleRecord) -> str:
    together = hashlib.sha256(" ".join(record.model_ids).encode()).hexdigest()[:16]
    return together if record.other_models else record.model_id


def static_files(bundle: Bundle) -> runtime.Files:
    """The package with the runtime inside it, by path. A page imports its `index.js`."""
    if not (bundle.folder / PACKAGE / "index.js").is_file():
        raise InputError(
            f"{bundle.folder} has no {PACKAGE} folder. Export it again, with --target tflite."
        )
    # Only what export wrote: the folder may also hold node_modules, a user's notes, or links.
    package = bundle.folder.resolve() / PACKAGE
    paths = {name: (bundle.folder / name).resolve() for name in bundle.record.checksums}
    files: runtime.Files = {
        name.removeprefix(f"{PACKAGE}/"): path
        for name, path in paths.items()
        if path.is_relative_to(package) and path.is_file()
    }
    return runtime.with_runtime(files, "engine")


def write_static(bundle: Bundle, folder: Path | str) -> None:
    """Write `static_files` into a new folder, for a page that has no bundler."""
    if Path(folder).exists():
        raise InputError(f"{folder} exists already, and was left alone. Name a new folder.")
    runtime.write_files(static_files(bundle), Path(folder))
