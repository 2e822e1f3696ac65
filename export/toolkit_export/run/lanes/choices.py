"""The lanes by name."""

from collections.abc import Sequence

from toolkit_export.base.errors import InputError
from toolkit_export.run.lanes.arm import ArmLane
from toolkit_export.run.lanes.browser import Chromium, Firefox, WebKit
from toolkit_export.run.lanes.gpu import GpuLane
from toolkit_export.run.lanes.host import HostLane
from toolkit_export.run.lanes.lane import Lane
from toolkit_export.run.lanes.oldest import OldestLane
from toolkit_export.run.lanes.page import BrowserLane
from toolkit_export.run.lanes.phone import PhoneLane

LANES: dict[str, Lane] = {
    lane.name: lane
    for lane in (
        HostLane(),
        ArmLane("arm-a53", "cortex-a53", has_half_precision=False),
        ArmLane("arm-a76", "cortex-a76", has_half_precision=True),
        GpuLane(),
        OldestLane(),
        *map(BrowserLane, (Chromium(), Firefox(), WebKit())),
        PhoneLane(),
    )
}


def lanes_named(names: Sequence[str]) -> list[Lane]:
    for name in names:
        if name not in (*LANES, "all"):
            raise InputError(f"There is no lane {name!r}. Choose from {', '.join(LANES)} or all.")
    return [
        lane
        for name, lane in LANES.items()
        if name in names or ("all" in names and lane.is_part_of_all)
    ]


def setup_lanes(names: Sequence[str]) -> list[str]:
    """Install what the lanes need into the user's cache, and return their names."""
    lanes = lanes_named(names)
    for lane in lanes:
        lane.install()
    return [lane.name for lane in lanes]
