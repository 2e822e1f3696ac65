"""Any torch module plus a contract, to phone formats and back."""

from typing import TYPE_CHECKING

from export.lazy import lazy_names

if TYPE_CHECKING:
    from export.bundle import open_bundle as open_bundle
    from export.checking import check_bundle as check_bundle
    from export.contract import Contract as Contract
    from export.contract import Features as Features
    from export.contract import Image as Image
    from export.contract import Tensor as Tensor
    from export.errors import ToolkitError as ToolkitError
    from export.parity import within as within
    from export.pipeline import export_bundle as export_bundle
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "open_bundle": "bundle",
            "check_bundle": "checking",
            "Contract": "contract",
            "Features": "contract",
            "Image": "contract",
            "Tensor": "contract",
            "ToolkitError": "errors",
            "within": "parity",
            "export_bundle": "pipeline",
        },
    )
