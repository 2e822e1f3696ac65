"""The three browsers, and opening a page in one with an empty profile and no window."""

import json
import os
import platform
import secrets
import shutil
import struct
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import ClassVar

from toolkit_export.base.console import say
from toolkit_export.base.errors import UnavailableError
from toolkit_export.run.lanes.kits import Kit, require_installed, require_linux
from toolkit_export.run.web.server import LOOPBACK

_CHROMIUMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_NO_CHROMIUM = (
    "The browser lane needs Chromium, Chrome or Edge. Install one, or give its path in "
    "TOOLKIT_BROWSER."
)
# With these, Chromium and Firefox reach nothing but the lane's own server.
OFFLINE_FLAGS = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-proxy-server", "--no-first-run", "--disable-gpu"),
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
)
_OFFLINE_PREFERENCES: dict[str, str | int] = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.preonboarding.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,  # spare processes would start during the timing
}


class Launch(ExitStack):
    """Programs that share a scratch folder and a log, and end together."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(
            self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        )
        self._log = self.enter_context((self.folder / "log").open("w+b"))
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(
        self, command: Sequence[str | Path], variables: Mapping[str, str], output: int | None = None
    ) -> None:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output or self._log,
            stderr=self._log,
            env={**os.environ, **variables},
        )
        self._processes[str(command[0])] = process
        self.callback(_stop, process)

    def require_running(self, remedy: str) -> None:
        for program, process in self._processes.items():
            if process.poll() is not None:
                log = Path(self._log.name).read_text("utf-8", "replace").splitlines()
                raise UnavailableError(
                    f"{program} ended with code {process.returncode} before the page had run. "
                    + " ".join([*log[-3:], remedy])
                )


class Browser(ABC):
    lane: ClassVar[str]

    @property
    @abstractmethod
    def remedy(self) -> str:
        """What to do if it does not work."""

    @property
    @abstractmethod
    def is_installed(self) -> bool: ...

    @abstractmethod
    def install(self) -> None: ...

    @abstractmethod
    def require_installed(self) -> None: ...

    @abstractmethod
    def start(self, launch: Launch, url: str) -> None: ...

    @contextmanager
    def showing(self, url: str) -> Iterator[Callable[[], None]]:
        """Yields a check that raises if the browser has ended."""
        with Launch() as launch:
            # A command line is public, and the link opens the user's cases, so it goes by a file.
            page = launch.folder / "start.html"
            page.write_text(f'<meta http-equiv="refresh" content="0; url={url}">', "utf-8")
            self.start(launch, page.as_uri())
            yield lambda: launch.require_running(self.remedy)


class Chromium(Browser):
    """The machine's own."""

    lane = "browser"
    remedy = "Check that it starts, or name another in TOOLKIT_BROWSER."

    @property
    def is_installed(self) -> bool:
        return find_chromium() is not None

    def install(self) -> None:
        if not self.is_installed:
            say(f"{_NO_CHROMIUM} The demo and the phone lane need none.")

    def require_installed(self) -> None:
        if not self.is_installed:
            raise UnavailableError(_NO_CHROMIUM)

    def start(self, launch: Launch, url: str) -> None:
        flags = ["--headless", f"--user-data-dir={launch.folder}", *OFFLINE_FLAGS]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # as root, Chromium does not start otherwise
        launch.start([str(find_chromium()), *flags, url], {})


class _FromKit(Browser):
    kit: ClassVar[Kit]

    @property
    def remedy(self) -> str:
        return f"Delete {self.kit.folder}, and run `toolkit setup {self.lane}` again."

    @property
    def is_installed(self) -> bool:
        return self.kit.is_installed

    def install(self) -> None:
        require_linux(self.lane)
        self.kit.install()

    def require_installed(self) -> None:
        require_installed(self.lane, self.kit)

    def variables(self, launch: Launch) -> dict[str, str]:
        """It neither reads the user's settings nor joins their desktop."""
        homes = "HOME", *(f"XDG_{kind}_HOME" for kind in ("CACHE", "CONFIG", "DATA"))
        return dict.fromkeys(homes, str(launch.folder)) | {
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "NO_AT_BRIDGE": "1",
        }


class Firefox(_FromKit):
    lane = "firefox"
    kit = Kit(lane, platform.machine(), ("firefox>=140", "gtk3", "alsa-lib"))
    preferences: Mapping[str, str | int] = _OFFLINE_PREFERENCES

    def start(self, launch: Launch, url: str) -> None:
        variables = self.variables(launch) | {"LD_LIBRARY_PATH": str(self.kit.folder / "lib")}
        preferences = self.preferences.items()
        lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences)
        (launch.folder / "user.js").write_text("".join(lines), "utf-8")
        program = self.kit.folder / "bin/FirefoxApp/firefox"  # its wrapper passes on no signal
        launch.start([program, "--headless", "--profile", launch.folder, url], variables)


class WebKit(_FromKit):
    """WebKitGTK has Safari's JavaScript and WebAssembly, but not Apple's decoders of photos."""

    lane = "webkit"
    kit = Kit(lane, platform.machine(), ("webkit2gtk4.1>=2.48", "xorg-xvfb-server"))

    def start(self, launch: Launch, url: str) -> None:
        variables = self.variables(launch) | self._screen(launch)
        variables |= {
            "GDK_BACKEND": "x11",
            "GIO_USE_PROXY_RESOLVER": "dummy",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",  # that screen has no GPU
        }
        launch.start([self.kit.folder / "libexec/webkit2gtk-4.1/MiniBrowser", url], variables)

    def _screen(self, launch: Launch) -> dict[str, str]:
        """It has no headless mode, so it gets a virtual screen that no other user may look at."""
        key = launch.folder / "Xauthority"
        fields = b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16)  # any host and display
        key.write_bytes(b"\xff\xff" + b"".join(struct.pack(">H", len(f)) + f for f in fields))
        options = "-displayfd", "1", "-auth", key, "-nolisten", "tcp", "-terminate"
        reading, writing = os.pipe()
        with os.fdopen(reading) as answer:
            with os.fdopen(writing, "w"):
                launch.start([self.kit.folder / "bin/Xvfb", *options], {}, writing)
            return {"DISPLAY": f":{answer.readline().strip()}", "XAUTHORITY": str(key)}


def find_chromium() -> str | None:
    chosen = os.environ.get("TOOLKIT_BROWSER")
    return next(filter(None, map(shutil.which, [chosen] if chosen else _CHROMIUMS)), None)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
