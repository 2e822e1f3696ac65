"""LiteRT's web runtime, fetched from npm into the user's cache without Node."""

import base64
import hashlib
import io
import os
import re
import tarfile
from pathlib import Path

from filelock import FileLock

from toolkit_export.base.console import step
from toolkit_export.base.errors import UnavailableError
from toolkit_export.base.files import cache_folder, replacing_folder

VERSION = "2.5.3"
ENGINE = Path(__file__).parent / "engine"  # our JavaScript around the runtime

Files = dict[str, Path | bytes]  # of a site, by path

_SCOPE = "@litertjs"
_PUBLIC_REGISTRY = "https://registry.npmjs.org"
_BUILD = "wasm/litert_wasm_compat_internal"
# Each package's SHA-512, as npm's lock files give it, and the files that the engine loads.
PACKAGES = {
    "core": (
        "PlGmbMOq9WitX7FO0jhbdJw9GthatsyuCQXjTt/wJZo0FLaw48q4tz8IwqgqCIkviYGr9OFDL1kCnN4nzWoyJQ==",
        ("dist/index.js", f"{_BUILD}.js", f"{_BUILD}.wasm"),
    ),
    "wasm-utils": (
        "4fJiw6tBQnIs+0jH/OQ16nYOiSl8/+zZnn5h2ul8aTKHi05sVqZW580Tmk78pC2kT39A9OYBVdFawteZ/sI1kQ==",
        ("dist/index.js",),
    ),
}
_MOST_BYTES = 50_000_000  # several times the larger package


def is_installed() -> bool:
    return all(path.is_file() for path in _files().values())


def install() -> None:
    folder = _folder()
    with FileLock(f"{folder}.lock"):
        if is_installed():
            return
        files: Files = {}
        with step(f"Installing LiteRT.js into {folder}"):
            for package, (sha512, names) in PACKAGES.items():
                with tarfile.open(fileobj=io.BytesIO(_download(package, sha512))) as archive:
                    for name in names:
                        member = archive.extractfile(f"package/{name}")
                        assert member
                        files[f"{package}/{name}"] = member.read()
            write_files(files, folder)


def require_installed() -> None:
    if not is_installed():
        raise UnavailableError(
            "LiteRT's web runtime is not installed. Run `toolkit setup browser`."
        )


def files_below(folder: Path, prefix: str) -> Files:
    """All of a folder that a browser may ask for, under a path that starts with `prefix`."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".ts")
    return {f"{prefix}{path.relative_to(folder).as_posix()}": path for path in paths}


def with_runtime(files: Files, engine: str) -> Files:
    """Add the runtime to a site whose engine lies in the folder `engine`, for use with no bundler.

    A worker has no import map, so the two imports of packages by name become relative ones.
    """
    require_installed()
    files = files | {f"{engine}/{_SCOPE}/{name}": path for name, path in _files().items()}
    for name, package, folder in (
        ("litert.js", "core", f"./{_SCOPE}"),
        (f"{_SCOPE}/core/dist/index.js", "wasm-utils", "../.."),
    ):
        by_name = f'from "{_SCOPE}/{package}";'
        relative = f'from "{folder}/{package}/dist/index.js"; // changed by the toolkit'
        source = content_of(files[f"{engine}/{name}"])
        files[f"{engine}/{name}"] = source.replace(by_name.encode(), relative.encode())
    return files


def write_files(files: Files, folder: Path) -> None:
    """Replace `folder` with these files, as a whole."""
    with replacing_folder(folder) as staged:
        for name, file in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(content_of(file))


def content_of(file: Path | bytes) -> bytes:
    return file if isinstance(file, bytes) else file.read_bytes()


def _folder() -> Path:
    return cache_folder().resolve() / "lanes" / f"litertjs-{VERSION}"


def _files() -> dict[str, Path]:
    names = (f"{package}/{name}" for package, (_, own) in PACKAGES.items() for name in own)
    return {name: _folder() / name for name in names}


def _download(package: str, sha512: str) -> bytes:
    import requests

    what = f"{_SCOPE}/{package} {VERSION}"
    url = f"{_registry()}/{_SCOPE}/{package}/-/{package}-{VERSION}.tgz"
    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=60) as response:
            response.raise_for_status()
            for chunk in response.iter_content(1 << 20):
                content += chunk
                if len(content) > _MOST_BYTES:
                    break
    except requests.RequestException as error:  # its text holds the address, with any password
        cause = type(error).__name__ if error.response is None else error.response.status_code
        raise UnavailableError(
            f"Cannot download {what} from npm's registry ({cause}). Check the network, or name "
            "a mirror in NPM_CONFIG_REGISTRY."
        ) from None
    if base64.b64encode(hashlib.sha512(content).digest()).decode() != sha512:
        raise UnavailableError(
            f"The download of {what} does not have the pinned checksum, and was not installed. "
            "Run the command again, or name another mirror in NPM_CONFIG_REGISTRY."
        )
    return bytes(content)


def _registry() -> str:
    """As npm chooses it: the scope's own first, and the environment before `.npmrc` files."""
    settings: dict[str, str] = {}
    for path in Path.home() / ".npmrc", Path(".npmrc"):
        text = path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
        settings |= dict(re.findall(r"""^\s*(\S*registry)\s*=\s*["']?([^\s"']+)""", text, re.M))
    for name, value in os.environ.items():
        if name.lower() == "npm_config_registry" and value:
            settings["registry"] = value
    chosen = settings.get(f"{_SCOPE}:registry") or settings.get("registry") or _PUBLIC_REGISTRY
    return os.path.expandvars(chosen).rstrip("/")
