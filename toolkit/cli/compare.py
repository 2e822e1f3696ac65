"""`toolkit compare`."""

from toolkit.cli.options import Data, Json, with_options
from toolkit.settings import CompareSettings


@with_options
def command(data: Data, settings: CompareSettings, as_json: Json = False) -> None:
    """Cross-validate the six uncertainty methods. Run it again to resume."""
    from toolkit.evaluation.report.terminal import print_comparison, print_json
    from toolkit.studies.compare import compare

    (print_json if as_json else print_comparison)(compare(data, settings))
