"""Export the side models into the package, where checkpoints and older bundles find them.

python -m recipes.package_graphs

Run it after changing one of those graphs or the finder's weights. A test fails until then.
"""

import shutil

from toolkit.assets import GRAPHS
from toolkit.shipping.side_models import SIDE_MODELS
from toolkit_export.base.files import scratch_folder
from toolkit_export.pipeline import Options, export_models

if __name__ == "__main__":
    models = [model.exportable() for model in SIDE_MODELS.values()]
    options = Options(targets=["onnx"], precision="float32")
    with scratch_folder() as scratch:
        for model in export_models(models, scratch / "bundle", options).models.values():
            shutil.copy(model.model_path("onnx"), GRAPHS)
