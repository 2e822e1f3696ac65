"""The shade finder's web page around a bundle's npm package, as the files of a static site."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

import toolkit
import toolkit_export as export
from toolkit.assets import STARTER
from toolkit.data.shades import read_shades
from toolkit.domain.contract import require_skin_model
from toolkit.sdk.web_package import listed, write_web_package
from toolkit.shipping.side_models import SIDE_MODELS
from toolkit_export.base.console import say
from toolkit_export.base.files import cache_folder, checksum, checksums
from toolkit_export.base.ownership import Kind
from toolkit_export.bindings.web import static_files
from toolkit_export.bundle.folder import Bundle, open_bundle
from toolkit_export.run.web import runtime

_SDK = Path(__file__).parents[1] / "sdk"
_EXAMPLE_SHADES = STARTER.with_name("shades.csv")
_LISTING = "checksums.json"
_SETTINGS = """/** @type {import("./shades.js").Settings} */
export const settings = %s;
"""


def demo_site(
    bundle: Path | None = None, shades: Path | None = None, *, allow_web_colours: bool = False
) -> runtime.Files:
    """`shades` takes the place of the bundle's. By default, the starter with the example shades."""
    catalogue = None
    if shades := shades or (None if bundle else _EXAMPLE_SHADES):
        read = read_shades(shades, allow_web_colours=allow_web_colours)
        catalogue = {"shades": listed(read.names, read.lab), "webColours": read.web_colours}
    opened = open_bundle(bundle) if bundle else _starter_bundle()
    require_skin_model(opened)
    files = runtime.files_below(_SDK / "web/demo", "")
    files |= {f"skintone/{name}": file for name, file in _package_of(opened).items()}
    settings = {"starter": opened.record.source_sha256 == checksum(STARTER), "catalogue": catalogue}
    return files | {"settings.js": (_SETTINGS % json.dumps(settings, indent=2)).encode()}


def _package_of(bundle: Bundle) -> runtime.Files:
    """Its own npm package, or for a bundle that lacks a side model, today's around its models.

    The models that such a bundle lacks are the same for everybody, so the starter's serve.
    """
    if bundle.models.keys() >= SIDE_MODELS.keys() or "tflite" not in bundle.record.files:
        return static_files(bundle)
    models = _starter_bundle().models | bundle.models
    others = [model.record for name, model in models.items() if name != bundle.contract.name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for model in models.values():
            copy = folder / model.record.files["tflite"].path
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(model.model_path("tflite"), copy)
        record = bundle.record.model_copy(update={"other_models": others})
        write_web_package(folder, record)
        files = static_files(
            Bundle(folder, record.model_copy(update={"checksums": checksums(folder)}))
        )
        return {name: runtime.content_of(file) for name, file in files.items()}


def claim_site(out: Path) -> None:
    """Refuse a folder that holds anything but a site as it was written."""
    Kind("an unedited demo site", _is_unedited, is_folder=True).claim(out)


def write_site(files: runtime.Files, out: Path) -> None:
    claim_site(out)
    contents = {name: runtime.content_of(file) for name, file in files.items()}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    runtime.write_files({**contents, _LISTING: _listing(digests)}, out)


def _listing(digests: dict[str, str]) -> bytes:
    return json.dumps(digests, indent=2, sort_keys=True).encode()


def _is_unedited(folder: Path) -> bool:
    if not (folder / _LISTING).is_file():
        return False
    digests = {name: digest for name, digest in checksums(folder).items() if name != _LISTING}
    return (folder / _LISTING).read_bytes() == _listing(digests)


def _starter_bundle() -> Bundle:
    """Exported into the cache, and again only when any file of the toolkit has changed."""
    runtime.require_installed()  # before the slow part
    packages = (Path(str(package.__file__)).parent for package in (toolkit, export))
    paths = sorted(path for package in packages for path in package.rglob("*"))
    digests = [checksum(path) for path in paths if path.is_file() and path.suffix != ".pyc"]
    release = hashlib.sha256(repr(digests).encode()).hexdigest()
    folder, stamp = cache_folder() / "demo/starter", cache_folder() / "demo/release"
    if not (folder.is_dir() and stamp.is_file() and stamp.read_text("ascii") == release):
        say("Exporting the starter model for the demo. This is needed only once.")
        toolkit.export_model(target="tflite", out=folder)
        stamp.write_text(release, "ascii")
    return open_bundle(folder)
