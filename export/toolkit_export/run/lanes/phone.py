"""The `phone` lane: a phone on the same network opens a link and runs the self-test's page."""

import io
import ipaddress
import math
import re
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil

from toolkit_export.base.console import say, step
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.bundle.folder import BundledModel
from toolkit_export.run.lanes.browser import PageLane
from toolkit_export.run.results import Results
from toolkit_export.run.web.server import serving
from toolkit_export.run.web.visit import Job, await_results, self_test_site
from toolkit_export.settings import CheckSettings

# Likeliest to be the Wi-Fi first. Containers and VPNs have such addresses too, but no phones.
_NETWORKS = tuple(map(ipaddress.ip_network, ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")))
_VIRTUAL = re.compile(r"docker|br-|bridge|veth|virbr|vmnet|vbox|lxc|lxd|cni|u?tun|tap|wg|zt", re.I)
_SPARE_BYTES = 100_000  # of a model's results beside its outputs


class PhoneLane(PageLane):
    name = "phone"
    is_part_of_all = False

    def visit(self, models: Sequence[BundledModel], settings: CheckSettings) -> Results:
        """Show the link, and listen until one phone has answered."""
        jobs = [
            Job(m.model_path("tflite"), m.inputs(), m.record.model_id, m.inputs_sha256())
            for m in models
        ]
        values = sum(array.size for model in models for array in model.expected().values())
        most_bytes = math.ceil(values * 4 * 4 / 3) + _SPARE_BYTES * len(models)  # in base64
        site = self_test_site(jobs, self.name, most_bytes)
        with serving(site, *listening_place(settings.listen)) as url:
            _show_code(url)
            say(f"On a phone in the same network, scan the code or open {url}")
            try:
                with step("Waiting for the phone"):
                    return await_results(site, settings.wait)
            except TimeoutError:
                raise UnavailableError(
                    f"No phone answered for {settings.wait:g} seconds. Check that it is in this "
                    "machine's network and that no firewall is between them. --listen chooses "
                    "another address or port."
                ) from None


def listening_place(listen: str | None) -> tuple[str, int]:
    """From ADDRESS[:PORT]. By default, this machine's private address and any free port."""
    address, _, port = (listen or "").partition(":")
    with suppress(ValueError):
        is_unspecified = address and ipaddress.IPv4Address(address).is_unspecified
        if not is_unspecified and 0 <= int(port or 0) < 2**16:
            return address or _private_address(), int(port or 0)
    raise InputError(
        f"--listen is {listen!r}; give the IPv4 address at which the phone reaches "
        "this machine, such as 192.168.1.20 or 192.168.1.20:8000."
    )


def _private_address() -> str:
    """This machine's address in a home or office network. A public one is never chosen."""
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        if name in running and not _VIRTUAL.match(name)
        for entry in entries
        if entry.family == socket.AF_INET
    ]
    for network in _NETWORKS:
        for address in addresses:
            if address in network:
                return str(address)
    raise UnavailableError(
        "This machine is in no private network that a phone could share. Join the phone's Wi-Fi, "
        "or give --listen an address."
    )


def _show_code(url: str) -> None:
    """Light blocks on black, whatever the terminal's own colours are."""
    import segno
    from rich.console import Console

    drawing = io.StringIO()
    segno.make(url, micro=False).terminal(drawing, compact=True)
    console = Console(file=sys.stderr, soft_wrap=True, highlight=False)
    for line in drawing.getvalue().splitlines():
        console.print(line, style="bright_white on black")
