"""The web lanes' server and download, which need no browser. All of it stays on loopback."""

import base64
import hashlib
import http.client
import io
import socket
import tarfile
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import requests

from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.run.lanes import phone
from toolkit_export.run.web import runtime
from toolkit_export.run.web.server import Site, serving


def status(url, path, method="GET", body=None, **headers):
    """Send the path as it is written."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request(method, path, body, headers)
    return connection.getresponse().status


def test_only_listed_files_are_served_and_only_behind_the_secret(tmp_path):
    (tmp_path / "listed.js").write_text("listed")
    (tmp_path / "beside.js").write_text("private")
    site = Site({"index.html": b"page", "a/listed.js": tmp_path / "listed.js"}, "secret")
    with serving(site) as url:
        assert requests.get(url).text == "page"
        script = requests.get(url + "a/listed.js?v=1")
        assert (script.text, script.headers["Content-Type"]) == ("listed", "text/javascript")
        for path in (
            *("/", "/index.html", "/secre/", "/secrets/", "/s%C3%A9cret/", "//index.html"),
            *("/secret/a/", "/secret/a/beside.js", "/secret/a/../a/listed.js"),
        ):
            assert status(url, path) == 404, path
        assert status(url, "/secret/", Host="shop.test") == 404


def test_a_message_needs_the_secret_a_listed_path_and_a_size_within_its_limit():
    site = Site({}, "secret", {"results": 4})
    with serving(site) as url:
        assert status(url, "/wrong/results", "POST", b"1") == 404
        assert status(url, "/secret/other", "POST", b"1") == 404
        assert status(url, "/secret/results", "POST", b"12345") == 413
        assert status(url, "/secret/results", "POST", **{"Content-Length": "-1"}) == 411
        assert status(url, "/secret/results", "POST", b"1234") == 200
        assert site.messages.get(timeout=5) == ("results", b"1234", "")
    assert site.messages.empty()


def test_a_port_in_use_is_named():
    with serving(Site({})) as url, pytest.raises(UnavailableError, match="Cannot listen"):
        serving(Site({}), port=urlsplit(url).port).__enter__()


def machine_with(monkeypatch, **addresses):
    """Made-up interfaces. Nothing listens on them."""
    entries = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in addresses.items()}
    states = {name: SimpleNamespace(isup=name != "unplugged") for name in addresses}
    monkeypatch.setattr(phone.psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(phone.psutil, "net_if_stats", lambda: states)


def test_the_phone_is_given_the_private_address_of_a_real_network(monkeypatch):
    others = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "utun3": "10.8.0.2"}
    others |= {"unplugged": "192.168.0.9", "eth0": "203.0.113.7"}
    machine_with(monkeypatch, **others, wlan0="172.20.10.2")
    assert phone.listening_place(None) == ("172.20.10.2", 0)
    assert phone.listening_place(":8000") == ("172.20.10.2", 8000)
    machine_with(monkeypatch, **others)
    with pytest.raises(UnavailableError, match="no private network"):
        phone.listening_place(None)


@pytest.mark.parametrize("listen", ["0.0.0.0", "localhost", "127.0.0.1:70000", "::1"])
def test_an_address_that_makes_no_link_is_refused(listen):
    with pytest.raises(InputError, match="--listen"):
        phone.listening_place(listen)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A registry of one small package, named in the user's `.npmrc`."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name in "dist/index.js", "unwanted.js":
            member = tarfile.TarInfo(f"package/{name}")
            member.size = 4
            archive.addfile(member, io.BytesIO(b"code"))
    digest = base64.b64encode(hashlib.sha512(file.getvalue()).digest()).decode()
    monkeypatch.setattr(runtime, "PACKAGES", {"core": (digest, ("dist/index.js",))})
    files = {f"npm/@litertjs/core/-/core-{runtime.VERSION}.tgz": file.getvalue()}
    for name in "HOME", "USERPROFILE", "TOOLKIT_CACHE":
        monkeypatch.setenv(name, str(tmp_path))
    for name in "NPM_CONFIG_REGISTRY", "npm_config_registry":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    with serving(Site(files)) as url:
        monkeypatch.setattr(runtime, "_PUBLIC_REGISTRY", f"{url}empty")
        (tmp_path / ".npmrc").write_bytes(f'\ufeff; ours\r\nregistry = "{url}npm/"\r\n'.encode())
        yield SimpleNamespace(files=files, url=url)


def test_setup_takes_the_runtime_from_the_users_registry_once(mirror, cli, tmp_path):
    assert cli("setup", "browser").code == 0
    assert [path.read_text() for path in tmp_path.rglob("*.js")] == ["code"]
    mirror.files.clear()
    assert cli("setup", "browser").code == 0


def test_setup_installs_nothing_that_misses_the_checksum(mirror, cli, tmp_path):
    for name in mirror.files:
        mirror.files[name] += b"\0"
    outcome = cli("setup", "browser")
    assert outcome.code == 3 and "pinned checksum" in outcome.err
    assert not [*tmp_path.rglob("*.js")]


def test_the_environment_overrides_npmrc_and_its_password_is_not_shown(mirror, cli, monkeypatch):
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", mirror.url.replace("//", "//user:made-up@"))
    outcome = cli("setup", "browser")
    assert outcome.code == 3 and "(404)" in outcome.err and "made-up" not in outcome.err
