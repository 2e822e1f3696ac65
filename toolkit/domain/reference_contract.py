"""What the graph that reads a known surface takes and gives, in every format."""

from toolkit.domain.contract import SIZE
from toolkit_export.contract import Contract, Features, Image, Tensor

# Office paper's brighteners make it bluer than this in daylight, and less blue under lamps.
PAPER_LAB = (93.0, 1.0, -4.0)
PATCH_SIDE = 16  # pixels across each square of the patch
PATCH_SQUARES = 3  # from one end of the rectangle to the other
MAX_FAULT = 1.0

# In the order in which they are reported. Each names a refusal, after "reference_".
FAULTS = {
    "clipped": "How nearly the surface is overexposed",
    "too_dark": "How nearly the surface is black",
    "uneven": "How much the surface's colour varies",
    "mismatched": "How far from any skin the surface puts the face",
}

REFERENCE_CONTRACT = Contract(
    name="SkinReference",
    description="Corrects the skin model's answer by a surface of known colour in the same photo.",
    inputs=(
        Image(name="image", shape=(SIZE, SIZE, 3), description="The skin model's input"),
        Image(
            name="patch",
            shape=(PATCH_SQUARES * PATCH_SIDE, PATCH_SIDE, 3),
            description="Squares of the surface, one below the other, sRGB",
        ),
        Features(name="prior_lab", shape=(3,), description="The skin model's lab"),
        Features(name="prior_covariance", shape=(3, 3), description="The skin model's covariance"),
        Features(name="reference_lab", shape=(3,), description="The surface's own L*, a*, b*"),
    ),
    outputs=(
        Tensor(name="lab", shape=(3,), description="The corrected mean colour"),
        Tensor(name="covariance", shape=(3, 3), description="The covariance of lab"),
        *(
            Tensor(name=name, shape=(1,), description=f"{words}; refuse above {MAX_FAULT:g}")
            for name, words in FAULTS.items()
        ),
    ),
)
