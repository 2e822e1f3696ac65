"""The `phone` lane: a phone on the same network opens a link and runs the self-test's page."""

import io
import ipaddress
import math
import re
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

from toolkit_export.base.console import say, step
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.bundle.folder import BundledModel
from toolkit_export.run.lanes.page import PageLane
from toolkit_export.run.results import Results
from toolkit_export.run.web.visit import Job, Visit

# Likeliest to be the Wi-Fi first. Containers and VPNs have such addresses too, but no phones.
_NETWORKS = tuple(map(ipaddress.ip_network, ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")))
_VIRTUAL = re.compile(r"docker|br-|bridge|veth|virbr|vmnet|vbox|lxc|lxd|cni|u?tun|tap|wg|zt", re.I)
_SPARE_BYTES = 100_000  # of a model's results beside its outputs
_TROUBLES = {"left": "left the page", "failure": "stopped"}


class PhoneLane(PageLane):
    name = "phone"
    is_part_of_all = False

    @contextmanager
    def invite(self, models: Sequence[BundledModel], listen: str | None) -> Iterator[Visit]:
        """Show the link, which works for as long as the block lasts."""
        jobs = [
            Job(m.model_path("tflite"), m.inputs(), m.record.model_id, m.inputs_sha256())
            for m in models
        ]
        values = sum(array.size for model in models for array in model.expected().values())
        most_bytes = math.ceil(values * 4 * 4 / 3) + _SPARE_BYTES * len(models)  # in base64
        visit = Visit(jobs, self.name, most_bytes)
        with visit.served(*listening_place(listen)) as url:
            _show_code(url)
            say(f"On a phone in the same network, scan the code or open {url}")
            yield visit

    def await_answer(self, visit: Visit, wait: float) -> Results:
        """A phone that stops may try again, and so may another."""
        trouble = ""

        def hear(kind: str, text: str) -> None:
            nonlocal trouble
            if kind in _TROUBLES:
                trouble = f"The phone {_TROUBLES[kind]} at {visit.percent or 0}%. {text}".strip()
                say(f"{trouble} The link still works: reload the page to go on.")
            elif kind == "index.html":
                trouble = ""
                say("A phone has opened the link.")

        try:
            with step("Waiting for the phone"):
                return visit.await_results(wait, hear)
        except TimeoutError:
            if visit.percent is None:
                raise UnavailableError(
                    f"No phone answered for {wait:g} seconds. Check that it is in this machine's "
                    "network and that no firewall is between them. --listen chooses another "
                    "address or port."
                ) from None
            trouble = trouble or f"The phone fell silent at {visit.percent}%."
            raise UnavailableError(
                f"{trouble} It did not come back within {wait:g} seconds. Run the check again, "
                "and keep its page in view."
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
