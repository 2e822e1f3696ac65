"""Reads a saved Core ML package's own program and weights back."""

from pathlib import Path
from typing import Any

import coremltools as ct
from coremltools.converters.mil.frontend.milproto import load as milproto


def load_program(path: Path) -> tuple[Any, Any]:
    """The package's specification, and its MIL program."""
    model = ct.models.MLModel(str(path), skip_model_load=True)
    spec = model.get_spec()
    return spec, milproto.load(spec, spec.specificationVersion, model.weights_dir)
