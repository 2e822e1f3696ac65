"""Where the packaged files are."""

from pathlib import Path

STARTER = Path(__file__).with_name("starter.safetensors")
STARTER_RECORD = STARTER.with_suffix(".json")
FINDER = STARTER.with_name("finder.safetensors")
GRAPHS = STARTER.with_name("graphs")  # written by recipes/package_graphs.py
