"""Skin colour with oriented uncertainty: train it, export it, check it, predict with it."""

import lazy_loader

import toolkit_export  # noqa: F401 (it turns ONNX Runtime's telemetry off)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
