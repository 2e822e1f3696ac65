"""Verdicts and timings, laid out for people and for machines."""
