"""This machine, in words."""

import functools
import os
import platform
import re
import subprocess
import sys
from pathlib import Path


@functools.cache
def this_machine() -> str:
    """For instance "AMD EPYC, 2 cores, Linux x86_64"."""
    return f"{_processor()}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}"


def _processor() -> str:
    name = ""
    if sys.platform == "darwin":
        name = subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True)
    elif sys.platform == "linux":  # ARM kernels give a part number instead of a name
        found = re.search(
            r"model name\s*: (.+)|(CPU part\s*: .+)", Path("/proc/cpuinfo").read_text()
        )
        name = (found[1] or found[2]) if found else ""
    return " ".join((name or platform.processor() or "unknown CPU").split())
