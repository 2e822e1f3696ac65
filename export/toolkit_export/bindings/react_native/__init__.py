"""React Native: a bundle's web package, with another engine and another source of pixels."""

import base64
import json
import posixpath
import re
from pathlib import Path

from toolkit_export.bindings import web
from toolkit_export.bundle.record import BundleRecord

PACKAGE = "app/react-native"

_HERE = Path(__file__).parent
_IMPORT = re.compile(rb'(?:from |import\()"(\.[^"]*)\.js"')  # of code or of types
_ROOTS = "index.js", "api.d.ts", "package.json", "LICENSE", "NOTICE"
_NEEDS = {
    "dependencies": {"@noble/hashes": "^2.0.0"},
    "peerDependencies": {
        "react-native": "*",
        "react-native-fast-tflite": "~3.0.1",  # engine/litert.js names its native module
        "react-native-nitro-modules": ">=0.35.0",
        "react-native-vision-camera": "^5.0.0",
    },
    "peerDependenciesMeta": {"react-native-vision-camera": {"optional": True}},
}


def write_react_native(folder: Path, record: BundleRecord) -> None:
    """Write the package into a bundle's folder, once its web package is complete."""
    files = _files_in(folder / web.PACKAGE)
    files |= {f"engine/{name}": code for name, code in _files_in(_HERE / "engine").items()}
    start = (_HERE / "start.js").read_bytes()
    files |= {name: start for name in files if name.endswith("/start.js")}
    files["bindings/urls.js"] = _embedded(folder, record)
    manifest = json.loads(files["package.json"]) | _NEEDS
    manifest["name"] = f"{record.package_name.lower()}-react-native"
    files["package.json"] = f"{json.dumps(manifest, indent=2)}\n".encode()
    for name in _used(files):
        path = folder / PACKAGE / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[name])


def _files_in(folder: Path) -> dict[str, bytes]:
    paths = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _embedded(folder: Path, record: BundleRecord) -> bytes:
    """The models as code. As assets, Android's release builds cannot load them.

    That is margelo/react-native-fast-tflite#191.
    """
    lines = ["// The models' files. Export again instead of editing.\n"]
    for model in record.models:
        text = base64.b64encode((folder / model.files["tflite"].path).read_bytes()).decode()
        lines.append(f'export const {model.contract.name}Url = "data:;base64,{text}";\n')
    return "".join(lines).encode()


def _used(files: dict[str, bytes]) -> list[str]:
    """What the package's entry points lead to, which leaves out all that only a browser needs."""
    used: list[str] = [*_ROOTS]
    for name in used:  # it grows
        for path in _IMPORT.findall(files[name]):
            stem = posixpath.normpath(posixpath.join(posixpath.dirname(name), path.decode()))
            used += ({f"{stem}.js", f"{stem}.d.ts"} & files.keys()) - {*used}
    return used
