"""The starter from its packaged float32 file, which answers sooner than PyTorch loads."""

from dataclasses import replace
from pathlib import Path

from toolkit.assets import GRAPHS, STARTER
from toolkit.data.shades import Shades
from toolkit.predict.model import Model, skin_model_in
from toolkit_export.base.files import checksum, size_of
from toolkit_export.bundle.folder import Bundle
from toolkit_export.bundle.record import BundleRecord, ModelFile
from toolkit_export.contract import Contract
from toolkit_export.formats.embedded import embedded_metadata

STARTER_GRAPH = GRAPHS / "SkinTone.onnx"


def packaged_starter(shades: Shades | None, face_model: Path | str | None) -> Model:
    path, embedded = STARTER_GRAPH, embedded_metadata(STARTER_GRAPH, "onnx")
    file = ModelFile(
        path=path.name, precision="float32", sha256=checksum(path), size=size_of(path), requires=""
    )
    record = BundleRecord(
        model_id=embedded["model_id"],
        source_sha256=checksum(STARTER),
        contract=Contract.model_validate_json(embedded["contract"]),
        files={"onnx": file},
    )
    model = skin_model_in(Bundle(GRAPHS, record), ["onnx"], shades, face_model)
    return replace(model, name="the starter model")
