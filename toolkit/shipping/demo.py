"""The shade finder's web page around a bundle's npm package, as the files of a static site."""

import hashlib
import json
from pathlib import Path

import export
import toolkit
from export.base.console import say
from export.base.errors import InputError
from export.base.files import cache_folder, checksum, checksums
from export.base.ownership import Kind
from export.bindings.web import static_files
from export.bundle.folder import Bundle, open_bundle
from export.run.web import runtime
from toolkit.assets import STARTER
from toolkit.data.shades import read_shades
from toolkit.domain.contract import require_skin_model
from toolkit.domain.reference_contract import REFERENCE_CONTRACT
from toolkit.shipping.sdk.web_package import listed

_SDK = Path(__file__).parent / "sdk"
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
    if REFERENCE_CONTRACT.name not in opened.models:
        raise InputError(
            f"{opened.folder} has no {REFERENCE_CONTRACT.name} model, so its package is older than "
            "this demo. Export it again, with --target tflite."
        )
    files = runtime.files_below(_SDK / "web/demo", "")
    files |= {f"skintone/{name}": file for name, file in static_files(opened).items()}
    settings = {"starter": opened.record.source_sha256 == checksum(STARTER), "catalogue": catalogue}
    return files | {"settings.js": (_SETTINGS % json.dumps(settings, indent=2)).encode()}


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
