"""A benchmark's measurements as a table."""

from collections.abc import Sequence

from export.check.bench import Measurement
from export.check.latency import UNTIMED
from export.check.reports import layout
from export.check.reports.table import print_lines, print_rows

_FIGURES = ["Threads", "Load ms", "First ms", "Median ms", "p95 ms", "Peak MB", "Size KB"]


def print_measurements(measurements: Sequence[Measurement]) -> None:
    print_rows([[*layout.WHERE, *_FIGURES], *map(_row, measurements)])
    print()
    print_lines(layout.machines([measurement.setting for measurement in measurements]))
    if any(measurement.median_ms is None for measurement in measurements):
        print(UNTIMED)


def _row(measured: Measurement) -> list[str]:
    times = measured.load_ms, measured.first_ms, measured.median_ms, measured.p95_ms
    return [
        f"{measured.target} {measured.precision}",
        *layout.place(measured.setting),
        str(measured.setting.threads or "-"),
        *("-" if value is None else f"{value:.3f}" for value in times),
        "-" if measured.peak_bytes is None else f"{measured.peak_bytes / 1e6:.1f}",
        f"{measured.size / 1000:.0f}",
    ]
