"""Skin colour with oriented uncertainty: train it, export it, check it, predict with it."""

from typing import TYPE_CHECKING

from export.base.lazy import lazy_names

if TYPE_CHECKING:
    from toolkit.data.cache import cache_usage as cache_usage
    from toolkit.data.cache import clear_cache as clear_cache
    from toolkit.data.importing import import_sheet as import_sheet
    from toolkit.data.ranking import rank as rank
    from toolkit.data.shades import read_shades as read_shades
    from toolkit.evaluation.evaluate import evaluate as evaluate
    from toolkit.photos.face import Face as Face
    from toolkit.predict.model import Model as Model
    from toolkit.predict.model import load as load
    from toolkit.predict.picture import save_picture as save_picture
    from toolkit.predict.prediction import Prediction as Prediction
    from toolkit.shipping.checking import check as check
    from toolkit.shipping.exporting import export_model as export_model
    from toolkit.simulator.dataset import simulate as simulate
    from toolkit.studies.compare import compare as compare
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
            "simulate": "simulator.dataset",
            "compare": "studies.compare",
            "evaluate": "evaluation.evaluate",
            "Model": "predict.model",
            "load": "predict.model",
            "Face": "photos.face",
            "save_picture": "predict.picture",
            "Prediction": "predict.prediction",
            "check": "shipping.checking",
            "export_model": "shipping.exporting",
            "train": "training.train",
        },
    )
