"""`toolkit bench`."""

import json

from toolkit.cli.options import BundleFolder, Json, Verbose, with_options
from toolkit_export.settings import BenchSettings


@with_options
def command(
    bundle: BundleFolder, settings: BenchSettings, verbose: Verbose = False, as_json: Json = False
) -> None:
    """Measure each file's load time, latency, memory and size."""
    from toolkit_export.bundle.folder import open_bundle
    from toolkit_export.check.bench import measure_bundle
    from toolkit_export.check.reports.table import print_measurements

    measurements = measure_bundle(open_bundle(bundle), settings)
    if as_json:
        print(json.dumps([measurement.model_dump() for measurement in measurements], indent=2))
    else:
        print_measurements(measurements, verbose)
