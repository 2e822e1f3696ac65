"""Skin colour with oriented uncertainty: train it, export it, check it, predict with it."""

from typing import TYPE_CHECKING

from export.lazy import lazy_names

if TYPE_CHECKING:
    from toolkit.model import Model as Model
    from toolkit.model import load as load
    from toolkit.prediction import Prediction as Prediction
    from toolkit.shipping.exporting import export_model as export_model
    from toolkit.training.train import train as train
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "Model": "model",
            "load": "model",
            "Prediction": "prediction",
            "export_model": "shipping.exporting",
            "train": "training.train",
        },
    )
