"""Where the packaged files are."""

from pathlib import Path

STARTER = Path(__file__).with_name("starter.safetensors")
