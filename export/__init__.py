"""Any torch module plus a contract, to phone formats and back."""

import os
from typing import TYPE_CHECKING

from export.base.lazy import lazy_names

# ONNX Runtime reports to its maker unless this is set before it starts. Every process of the
# toolkit imports this package first, whichever interpreter or environment it was started with.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from export.base.errors import ToolkitError as ToolkitError
    from export.bundle.folder import open_bundle as open_bundle
    from export.check.bench import bench_bundle as bench_bundle
    from export.check.checking import check_bundle as check_bundle
    from export.check.gates import within as within
    from export.contract import Contract as Contract
    from export.contract import Features as Features
    from export.contract import Image as Image
    from export.contract import Tensor as Tensor
    from export.pipeline import export_bundle as export_bundle
    from export.run.lanes.choices import setup_lanes as setup_lanes
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "bench_bundle": "check.bench",
            "open_bundle": "bundle.folder",
            "check_bundle": "check.checking",
            "Contract": "contract",
            "Features": "contract",
            "Image": "contract",
            "Tensor": "contract",
            "ToolkitError": "base.errors",
            "setup_lanes": "run.lanes.choices",
            "within": "check.gates",
            "export_bundle": "pipeline",
        },
    )
