"""The id under which colours are comparable. It digests all that can move one, and nothing else.

So it leaves out the catalogue, the bar, the flag's threshold, the confidence head and all words.
It also leaves out the format and the precision, since the gates hold every file to one answer.
"""

import math
from functools import cache, partial

import torch
from pydantic import BaseModel

from toolkit.assets import FINDER
from toolkit.domain.contract import short_digest
from toolkit.domain.reference_contract import PAPER_LAB, REFERENCE_CONTRACT
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.reference import SkinReference
from toolkit.network.tensor_file import digest_of
from toolkit.photos import align, finding, reference
from toolkit_export.base.files import checksum

_OF_THE_FLAG = {"threshold", "threshold_offsets", "flag_rate"}


def colour_id(checkpoint: Checkpoint) -> str:
    """Σ counts too: it weighs a known surface against the model, and frames against each other."""
    network, info = checkpoint.network, checkpoint.info
    weights = {k: v for k, v in network.state_dict().items() if not k.startswith("confidence.")}
    search = [value for name, value in vars(finding).items() if name.isupper()]
    text = partial(BaseModel.model_dump_json, exclude_defaults=True)  # so new fields change nothing
    return short_digest(
        digest_of(weights, text(network.architecture, exclude={"confidence", "dropout"})),
        info.calibration and text(info.calibration, exclude=_OF_THE_FLAG),
        (checksum(FINDER), search),
        (info.preprocessing.model_dump(), align.MAX_SAMPLES),
        (_surface_answers(), reference.PATCH_SAMPLES, PAPER_LAB),
    )


@cache
@torch.inference_mode()
def _surface_answers() -> list[int]:
    """That graph has no weights, so its colours for some fixed patterns stand for it.

    Computed in float64 and rounded to a thousandth, they are the same on every machine.
    """

    def pattern(shape: tuple[int, ...], middle: list[float], swing: float) -> torch.Tensor:
        places = torch.arange(8 * math.prod(shape), dtype=torch.float64).reshape(8, *shape)
        waves = places.sin() / 2 + (places / 1500).sin()
        return torch.tensor(middle).double() + swing * waves

    image, patch, *_ = (tensor.shape for tensor in REFERENCE_CONTRACT.inputs)
    light = torch.arange(3, 11).double().reshape(8, 1, 1, 1) / 8
    outputs = SkinReference().double()(
        light * pattern(image, [150, 110, 90], 50),
        pattern(patch, [220, 215, 200], 15),
        pattern((3,), [55, 12, 16], 6),
        torch.diag_embed(pattern((3,), [30, 6, 8], 3)),
        pattern((3,), [85, 0, 0], 4),
    )
    answers = torch.cat([outputs[name].flatten() for name in ("lab", "covariance")])
    return [round(1000 * value) for value in answers.tolist()]
