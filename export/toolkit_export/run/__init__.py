"""Runs a saved file, here or on a lane, and records what it gave."""
