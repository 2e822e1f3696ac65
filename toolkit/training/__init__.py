"""Fitting, calibration and quantization-aware tuning."""
