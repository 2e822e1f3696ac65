"""Install the Kotlin and Swift toolchains and the linters that tests use, into the user's cache.

    python tests/apps/toolchains.py

Safe to repeat and to interrupt: a toolchain counts as installed only once its last step is done.
The tests call the launchers in `cache_folder()/toolchains/bin`, which hide where each tool lives.
"""

import fcntl
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from export.files import cache_folder, replacing

# Java 22 brought the foreign function API, through which the Kotlin tests reach LiteRT.
KOTLIN_PACKAGES = ["kotlin=2.3", "ktlint=1.8", "openjdk>=22", "actionlint"]
SWIFT_RELEASE = "trixie"
SWIFT_PACKAGES = ["swiftlang", "swiftlang-dev", "g++", "coreutils", "dash", "mawk"]
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def install(folder):
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install_kotlin(folder)
        install_swift(folder)


def install_kotlin(folder):
    prefix = folder / "kotlin"
    if not is_installed(prefix, KOTLIN_PACKAGES):
        require("micromamba", "Kotlin comes from conda-forge")
        print("Installing Kotlin and ktlint", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        create = ["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*create, *KOTLIN_PACKAGES], check=True)
        mark_installed(prefix, KOTLIN_PACKAGES)
    java = prefix / "lib/jvm"
    environment = ["env", f"CONDA_PREFIX={prefix}", f"JAVA_HOME={java}"]
    environment.append(f"PATH={java}/bin:/usr/bin:/bin")
    for tool in ("kotlinc", "ktlint", "java", "actionlint"):
        write_launcher(folder / "bin" / tool, [*environment, prefix / "bin" / tool])


def install_swift(folder):
    """Write `with-swift COMMAND`, which runs the compiler or a program that it has built."""
    if shutil.which("swift"):
        write_launcher(folder / "bin/with-swift", ["env"])
        return
    root = folder / "swift"
    if not is_installed(root, SWIFT_PACKAGES):
        require("apt-get", "without a swift on the PATH, Swift comes from Debian's packages")
        print(f"Installing Swift from Debian {SWIFT_RELEASE} (2.6 GB)", file=sys.stderr)
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        for package in download_debian(folder / "apt", SWIFT_PACKAGES):
            subprocess.run(["dpkg-deb", "-x", package, root], check=True)
        mark_installed(root, SWIFT_PACKAGES)
        shutil.rmtree(folder / "apt")
    # This Swift needs a newer glibc than the host may have, so it sees its own /usr. The mount
    # lives in a private namespace and ends with the command, however that ends.
    inside = 'mount --bind "$0" /usr && PATH=/usr/libexec/swift/bin:/usr/bin exec "$@"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", inside, root / "usr"]
    write_launcher(folder / "bin/with-swift", private)


def download_debian(state, packages):
    """Download packages and all they need, leaving the machine's own apt state untouched."""
    for name in ("lists/partial", "archives/partial"):
        (state / name).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    source = f"deb [signed-by={KEYRING}] {debian_mirror()} {SWIFT_RELEASE} main\n"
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
    sys.exit("apt's sources name no Debian mirror. Install Swift 6 and put it on the PATH.")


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
    install(cache_folder() / "toolchains")
