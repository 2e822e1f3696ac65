"""`toolkit bench`."""

import json
from typing import Annotated

import typer

from toolkit.cli.options import BundleFolder, Json, Lanes, Targets


def command(
    bundle: BundleFolder,
    on: Lanes = None,
    target: Targets = None,
    threads: Annotated[int, typer.Option(help="For the host's CPU runtimes.")] = 1,
    as_json: Json = False,
) -> None:
    """Measure each file's load time, latency, memory and size."""
    from toolkit_export.check.bench import bench_bundle
    from toolkit_export.check.reports.table import print_measurements

    measurements = bench_bundle(bundle, on or (), targets=target or (), threads=threads)
    if as_json:
        print(json.dumps([measurement.model_dump() for measurement in measurements], indent=2))
    else:
        print_measurements(measurements)
