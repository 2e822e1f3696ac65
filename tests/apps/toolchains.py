"""Install the Kotlin, Android and Swift tools and linters that tests use, into the user's cache.

    python tests/apps/toolchains.py
    python tests/apps/toolchains.py windows    # instead: a Windows Python, under Wine

Safe to repeat and to interrupt: a toolchain counts as installed only once its last step is done.
The tests call the launchers in `cache_folder()/toolchains/bin`, which hide where each tool lives.
"""

import fcntl
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from toolkit_export.base.files import cache_folder, checksum, replacing

# Java 22 brought the foreign function API, through which the Kotlin tests reach LiteRT.
KOTLIN_PACKAGES = ["kotlin=2.3", "ktlint=1.8", "openjdk>=22", "actionlint"]
DEBIAN_RELEASE = "trixie"
SWIFT_PACKAGES = ["swiftlang", "swiftlang-dev", "g++", "coreutils", "dash", "mawk"]
ANDROID_PACKAGES = ["aapt", "android-framework-res", "libproguard-java", "coreutils", "dash"]
WINE_PACKAGES = ["wine64", "coreutils", "dash", "libc-bin"]
REPOSITORY = Path(__file__).resolve().parents[2]
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def install(folder, installers):
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for installer in installers:
            installer(folder)


def install_kotlin(folder):
    prefix = folder / "kotlin"
    if not is_installed(prefix, KOTLIN_PACKAGES):
        require("micromamba", "Kotlin comes from conda-forge")
        print("Installing Kotlin and ktlint", file=sys.stderr)
        create_environment(prefix, *KOTLIN_PACKAGES)
        mark_installed(prefix, KOTLIN_PACKAGES)
    java = prefix / "lib/jvm"
    environment = ["env", f"CONDA_PREFIX={prefix}", f"JAVA_HOME={java}"]
    environment.append(f"PATH={java}/bin:/usr/bin:/bin")
    for tool in ("kotlinc", "ktlint", "java", "actionlint"):
        write_launcher(folder / "bin" / tool, [*environment, prefix / "bin" / tool])
    write_launcher(folder / "bin/javac", [java / "bin/javac"])


def install_android_tools(folder):
    root = install_debian(folder / "android", ANDROID_PACKAGES, "aapt2 and ProGuard")
    write_launcher(folder / "bin/aapt2", [*with_usr_of(root), "aapt2"])


def install_swift(folder):
    """Write `with-swift COMMAND`, which runs the compiler or a program that it has built."""
    if shutil.which("swift"):
        write_launcher(folder / "bin/with-swift", ["env"])
        return
    root = install_debian(folder / "swift", SWIFT_PACKAGES, "Swift (2.6 GB)")
    write_launcher(folder / "bin/with-swift", with_usr_of(root, "/usr/libexec/swift/bin:/usr/bin"))


def install_wine(folder):
    root = folder / "wine"
    if not is_installed(root, WINE_PACKAGES):
        require("apt-get", "Wine comes from Debian's packages")
        print(f"Installing Wine from Debian {DEBIAN_RELEASE} (1 GB)", file=sys.stderr)
        packages = unpack_debian(folder, root, WINE_PACKAGES)
        (library,) = (package for package in packages if package.name.startswith("libwine_"))
        subprocess.run(["dpkg-deb", "--control", library, root / "control"], check=True)
        subprocess.run([*with_usr_of(root), root / "control/postinst", "configure"], check=True)
        mark_installed(root, WINE_PACKAGES)
        shutil.rmtree(folder / "apt")


def install_windows_python(folder):
    """Write `windows-python`, which runs offline with the toolkit's dependencies for Windows."""
    prefix, uv = folder / "windows", folder / "uv"
    contents = [checksum(REPOSITORY / name) for name in ("pyproject.toml", "constraints.txt")]
    if not is_installed(prefix, contents):
        require("micromamba", "Python for Windows comes from conda-forge")
        print("Installing Python for Windows, and the toolkit in it (1.3 GB)", file=sys.stderr)
        create_environment(prefix, "--platform", "win-64", "python=3.11")
        create_environment(uv, "uv")  # pip would choose dependencies by this machine's platform
        command = [uv / "bin/uv", "pip", "install", "--quiet", "--no-cache", "--python"]
        command += [sys.executable, "--python-version", "3.11"]
        command += ["--python-platform", "x86_64-pc-windows-msvc", "-c", "constraints.txt"]
        command += ["--target", prefix / "Lib/site-packages", "."]
        subprocess.run(command, cwd=REPOSITORY, check=True)
        mark_installed(prefix, contents)
    variables = [
        f"WINEPREFIX={prefix / 'wine'}",
        "WINEDEBUG=-all",
        "WINEDLLOVERRIDES=mscoree,mshtml=;ucrtbase=n,b",  # Wine's C library lacks complex numbers
        "KMP_AFFINITY=disabled",
        "LC_ALL=C.UTF-8",
    ]
    wine = [*with_usr_of(folder / "wine"), "env", *variables, "/usr/lib/wine/wine64"]
    offline = ["unshare", "--map-root-user", "--net"]
    write_launcher(folder / "bin/windows-python", [*offline, *wine, prefix / "python.exe"])


def create_environment(prefix, *arguments):
    shutil.rmtree(prefix, ignore_errors=True)
    create = ["micromamba", "create", "-y", "-q", "-p", prefix, "--override-channels"]
    subprocess.run([*create, "-c", "conda-forge", *arguments], check=True)


def with_usr_of(root, search_path="/usr/bin"):
    """A command's prefix. Debian's programs need a newer glibc than the host may have.

    So they see their own /usr. The mount lives in a private namespace and ends with the command,
    however that ends.
    """
    inside = f'mount --bind "$0" /usr && PATH={search_path} exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", inside, root / "usr"]


def install_debian(root, packages, name):
    if not is_installed(root, packages):
        require("apt-get", f"Debian's packages supply {name}")
        print(f"Installing {name} from Debian {DEBIAN_RELEASE}", file=sys.stderr)
        unpack_debian(root.parent, root, packages)
        mark_installed(root, packages)
        shutil.rmtree(root.parent / "apt")
    return root


def unpack_debian(folder, root, names):
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    packages = download_debian(folder / "apt", names)
    for package in packages:
        subprocess.run(["dpkg-deb", "-x", package, root], check=True)
    return packages


def download_debian(state, packages):
    """Download packages and all they need, leaving the machine's own apt state untouched."""
    for name in ("lists/partial", "archives/partial"):
        (state / name).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    source = f"deb [signed-by={KEYRING}] {debian_mirror()} {DEBIAN_RELEASE} main\n"
    (state / "sources.list").write_text(source)
    options = {
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Dir::Etc::sourcelist": state / "sources.list",
        "Dir::Etc::sourceparts": "-",
        "APT::Sandbox::User": "root",
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    subprocess.run([*apt, "update", "--error-on=any"], check=True)
    download = ["install", "--download-only", "--no-install-recommends"]
    subprocess.run([*apt, *download, *packages], check=True)
    return sorted((state / "archives").glob("*.deb"))


def debian_mirror():
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    for address in subprocess.check_output(listing, text=True).split():
        if address.rstrip("/").endswith("/debian"):
            return address
    sys.exit("apt's sources name no Debian mirror. aapt2, Swift and Wine come from one.")


def require(program, reason):
    if not shutil.which(program):
        sys.exit(f"{program} is not on the PATH, and {reason}. Install it and run this again.")


def is_installed(folder, packages):
    marker = folder / "installed"
    return marker.exists() and marker.read_text().split() == packages


def mark_installed(folder, packages):
    with replacing(folder / "installed") as temporary:
        temporary.write_text("\n".join(packages))


def write_launcher(path, command):
    with replacing(path) as temporary:
        temporary.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        temporary.chmod(0o755)


if __name__ == "__main__":
    for_windows = sys.argv[1:] == ["windows"]
    apps = install_kotlin, install_android_tools, install_swift
    windows = install_wine, install_windows_python
    install(cache_folder() / "toolchains", windows if for_windows else apps)
