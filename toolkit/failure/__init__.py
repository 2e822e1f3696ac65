"""Failure prediction for any classifier or segmenter: ConfidNet, its baselines and metrics."""
