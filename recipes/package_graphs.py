"""Export the starter and the side models into the package, which runs them without PyTorch.

python -m recipes.package_graphs

Run it after changing one of those graphs or its weights. A test fails until then.
"""

import shutil

from toolkit.assets import GRAPHS
from toolkit.network.checkpoint import load_checkpoint
from toolkit.settings import ExportSettings
from toolkit.shipping.exporting import prepare_skin
from toolkit_export.base.files import scratch_folder
from toolkit_export.pipeline import Options, export_models

if __name__ == "__main__":
    models = prepare_skin(load_checkpoint(), ExportSettings.of(target="onnx"))
    options = Options(targets=["onnx"], precision="float32")
    with scratch_folder() as scratch:
        for model in export_models(models, scratch / "bundle", options).models.values():
            shutil.copy(model.model_path("onnx"), GRAPHS)
