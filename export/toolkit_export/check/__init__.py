"""Judges runs by gates and latency, and reports the verdicts."""
