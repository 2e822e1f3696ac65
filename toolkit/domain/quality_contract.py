"""What the graph that judges a photo's quality takes and gives, in every format."""

from toolkit.domain.contract import SIZE
from toolkit_export.contract import Contract, Image, Tensor

MAX_FLAW = 1.0

_FLAWS = {
    "too_dark": "How nearly the face is unlit, 0-2; advise a retake",
    "clipped": "How nearly the face is overexposed, 0-2; advise a retake",
    "no_colour": "How nearly the photo is grey or of one hue, 0-2; refuse",
}

QUALITY_CONTRACT = Contract(
    name="PhotoQuality",
    description="Says whether the photo of an aligned face should be retaken or refused.",
    inputs=(Image(name="image", shape=(SIZE, SIZE, 3), description="The skin model's input"),),
    outputs=tuple(
        Tensor(name=name, shape=(1,), description=f"{words} above {MAX_FLAW:g}")
        for name, words in _FLAWS.items()
    ),
)
