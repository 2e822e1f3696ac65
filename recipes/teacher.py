"""Estimates of the skin's L* in close-ups of faces, by a large model of pictures and words.

SigLIP (Zhai et al., 2023) describes each face by a vector. Two faulty guides say which direction
among those vectors is lightness: words, which lean on features, and the photos' own pixels, which
follow the light. Together they put the faces in order, and the skin archive gives that a scale.
"""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from scipy.stats import rankdata, zscore
from sklearn.linear_model import Ridge
from torch import Tensor
from torch.nn import functional
from transformers import AutoTokenizer, SiglipModel

from toolkit.domain.colour import Floats
from toolkit.photos.decode import read_photo
from toolkit_export.base.console import track

TEACHER = "google/siglip-base-patch16-224"
SIDE, BATCH = 160, 10  # its own 224 pixels order faces hardly better, and take longer

# Words for colour only: none names an ancestry.
PHRASES = (
    "a photo of a person with {} skin",
    "a face with {} skin tone",
    "{} complexion",
    "close-up portrait, {} skin",
)
LIGHT = ("light", "fair", "pale", "very pale")
DARK = ("very dark", "dark", "dark brown", "brown")
WORDS_WEIGHT = 0.6  # against the pixels' 1
RIDGE = 0.05  # so strong that only what many faces share is fitted, and not each photo's light

# Quantiles of the face's L* in the archive, with its groups AB, AF, CA, CN, IQ, SA and TH weighted
# alike. That suits photos that are balanced over the world's skin tones, as FairFace's are.
# The darkest tenth all get one value, since an extreme score is partly an extreme error.
SHARES = (0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99)
QUANTILES = (42.0, 46.6, 49.4, 53.5, 57.6, 60.3, 63.7, 67.0)


def estimate_lightness(images: Sequence[str], apparent: Floats) -> Floats:
    """`apparent` is the L* of each photo's skin as it was taken."""
    vectors, lighter = embed(images)
    guide = WORDS_WEIGHT * zscore(vectors @ lighter) + zscore(apparent)
    scores = Ridge(alpha=RIDGE * len(images)).fit(vectors, guide).predict(vectors)
    shares: Floats = (rankdata(scores) - 0.5) / len(images)
    return np.interp(shares, SHARES, QUANTILES)


@torch.inference_mode()
def embed(images: Sequence[str]) -> tuple[Floats, Floats]:
    """Each photo's vector, and the direction from the words for dark skin to those for light."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = SiglipModel.from_pretrained(TEACHER, dtype=torch.bfloat16).to(device).eval()
    tokenise = AutoTokenizer.from_pretrained(TEACHER)

    def meaning(words: Sequence[str]) -> Tensor:
        texts = [phrase.format(word) for word in words for phrase in PHRASES]
        tokens = tokenise(texts, padding="max_length", max_length=64, return_tensors="pt")
        return _unit(model.text_model(**tokens.to(device)).pooler_output).mean(0)

    lighter, found = meaning(LIGHT) - meaning(DARK), []
    for start in track(range(0, len(images), BATCH), "Estimating lightness"):
        pixels = torch.stack([_pixels(image) for image in images[start : start + BATCH]])
        seen = model.vision_model(pixels.to(device, model.dtype), interpolate_pos_encoding=True)
        found.append(_unit(seen.pooler_output))
    return torch.cat(found).numpy(force=True), lighter.numpy(force=True)


def _pixels(image: str) -> Tensor:
    photo = Image.fromarray(read_photo(image))
    small = np.array(photo.resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    return torch.tensor(small).permute(2, 0, 1) / 127.5 - 1


def _unit(embeddings: Tensor) -> Tensor:
    return functional.normalize(embeddings.float(), dim=1)
