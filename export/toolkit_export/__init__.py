"""Any torch module plus a contract, to phone formats and back."""

import os

import lazy_loader

# ONNX Runtime reports to its maker unless this is set before it starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
