"""A web server that gives out a fixed list of files, and may take messages back."""

import hmac
import queue
import socket
import socketserver
import threading
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from toolkit_export.base.errors import UnavailableError
from toolkit_export.run.web.runtime import Files, content_of

LOOPBACK = "127.0.0.1"

_ALIASES = ("localhost",)  # as through an SSH tunnel
# Not from `mimetypes`, which on Windows takes whatever the registry says for `.js`.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".json": "application/json",
    ".wasm": "application/wasm",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data:"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Message(NamedTuple):
    path: str
    body: bytes
    query: str


@dataclass(frozen=True)
class Site:
    files: Files
    secret: str = ""  # if there is one, every path starts with it
    accepts: Mapping[str, int] = field(default_factory=dict)  # path to a message's most bytes
    awaited: Mapping[str, Future[bytes]] = field(default_factory=dict)  # a request waits for these
    announced: Collection[str] = ()  # paths whose delivery is a message too
    missing: Files = field(default_factory=dict)  # a page for wrong paths, and its own files
    messages: queue.SimpleQueue[Message] = field(default_factory=queue.SimpleQueue)


@contextmanager
def serving(site: Site, address: str = LOOPBACK, port: int = 0) -> Iterator[str]:
    """Listen for as long as the block lasts, and yield the site's URL. Port 0 is any free one."""
    try:
        server = _Server(site, address, port)
    except OSError as error:
        raise UnavailableError(
            f"Cannot listen on {address}, port {port}: {error.strerror}. Choose another."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{address}:{server.server_address[1]}/{site.secret and site.secret + '/'}"
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64  # a page asks for all its modules at once
    # On Windows that option would let a second server take a port that is in use.
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")

    def __init__(self, site: Site, address: str, port: int) -> None:
        super().__init__((address, port), _Handler)
        self.site = site
        self.hosts = {address, *_ALIASES}

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up is not worth a traceback."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_GET(self) -> None:
        site, name = self.server.site, self._name()
        if name is None or not (name in site.files or name in site.awaited):
            if (public := self.path.removeprefix("/")) in site.missing:
                return self._give(public, site.missing[public])
            page = site.missing.get("index.html", b"")
            return self._give("index.html", page, HTTPStatus.NOT_FOUND)
        if site.secret and self.path.partition("?")[0] == f"/{site.secret}":
            # Without its last slash, the page would look for its files above the secret.
            return self._reply(HTTPStatus.FOUND, Location=f"/{site.secret}/")
        self._give(name, site.files[name] if name in site.files else site.awaited[name].result())
        if name in site.announced:
            self._pass_on(name)
        return None

    def do_POST(self) -> None:
        site, name, length = self.server.site, self._name(), self.headers["Content-Length"] or ""
        if name is None or name not in site.accepts:
            return self._reply(HTTPStatus.NOT_FOUND)
        if not length.isdecimal():
            return self._reply(HTTPStatus.LENGTH_REQUIRED)
        if int(length) > site.accepts[name]:
            return self._reply(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        body = self.rfile.read(int(length))
        if len(body) < int(length):
            return self._reply(HTTPStatus.BAD_REQUEST)
        try:
            return self._reply(HTTPStatus.OK)  # first, since the message may end the server
        finally:
            self._pass_on(name, body)

    def _give(self, name: str, file: Path | bytes, status: HTTPStatus = HTTPStatus.OK) -> None:
        kind = _TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
        self._reply(status, content_of(file), kind)

    def _pass_on(self, name: str, body: bytes = b"") -> None:
        self.server.site.messages.put(Message(name, body, self.path.partition("?")[2]))

    def _name(self) -> str | None:
        """The path below the secret. None without it, or for a page of another host's name."""
        path = unquote(self.path.partition("?")[0]).removeprefix("/")
        if secret := self.server.site.secret:
            given, _, path = path.partition("/")
            if not hmac.compare_digest(given.encode(), secret.encode()):
                return None
        if (self.headers["Host"] or "").partition(":")[0] not in self.server.hosts:
            return None
        return path or "index.html"

    def _reply(
        self, status: HTTPStatus, body: bytes = b"", kind: str = "text/plain", **more: str
    ) -> None:
        self.send_response(status)
        own = {"Content-Type": kind, "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own | more).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests hold the secret, and interest nobody."""
