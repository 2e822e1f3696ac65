"""Skin colour with oriented uncertainty: train it, export it, check it, predict with it."""

from typing import TYPE_CHECKING

from export.lazy import lazy_names

if TYPE_CHECKING:
    from toolkit.data.cache import cache_usage as cache_usage
    from toolkit.data.cache import clear_cache as clear_cache
    from toolkit.data.importing import import_sheet as import_sheet
    from toolkit.data.ranking import rank as rank
    from toolkit.data.shades import read_shades as read_shades
    from toolkit.data.simulator.dataset import simulate as simulate
    from toolkit.evaluation.compare import compare as compare
    from toolkit.evaluation.evaluate import evaluate as evaluate
    from toolkit.model import Model as Model
    from toolkit.model import load as load
    from toolkit.photos.face import Face as Face
    from toolkit.picture import save_picture as save_picture
    from toolkit.prediction import Prediction as Prediction
    from toolkit.shipping.checking import check as check
    from toolkit.shipping.exporting import export_model as export_model
    from toolkit.training.train import train as train
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "cache_usage": "data.cache",
            "clear_cache": "data.cache",
            "import_sheet": "data.importing",
            "rank": "data.ranking",
            "read_shades": "data.shades",
            "simulate": "data.simulator.dataset",
            "compare": "evaluation.compare",
            "evaluate": "evaluation.evaluate",
            "Model": "model",
            "load": "model",
            "Face": "photos.face",
            "save_picture": "picture",
            "Prediction": "prediction",
            "check": "shipping.checking",
            "export_model": "shipping.exporting",
            "train": "training.train",
        },
    )
