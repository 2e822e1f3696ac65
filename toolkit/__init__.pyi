# The public names. Each is imported on first use, so that importing the package loads no library.

from .changes.comparing import diff as diff
from .data.cache import cache_usage as cache_usage
from .data.cache import clear_cache as clear_cache
from .data.importing import import_sheet as import_sheet
from .data.ranking import rank as rank
from .data.shades import read_shades as read_shades
from .evaluation.evaluate import evaluate as evaluate
from .photos.errors import Refusal as Refusal
from .photos.errors import RefusedError as RefusedError
from .photos.face import Face as Face
from .photos.reference import Reference as Reference
from .predict.loading import load as load
from .predict.model import Model as Model
from .predict.picture import save_picture as save_picture
from .predict.prediction import Prediction as Prediction
from .predict.session import Combined as Combined
from .predict.session import Session as Session
from .shipping.building import build as build
from .shipping.checking import check as check
from .shipping.exporting import export_model as export_model
from .shipping.networks import export_network as export_network
from .simulator.dataset import simulate as simulate
from .studies.compare import compare as compare
from .studies.train import train as train
