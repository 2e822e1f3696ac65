"""Simulated photographs of measured skin."""
