"""What the face finder's graph takes and gives, in every format."""

from toolkit_export.contract import Contract, Image, Tensor

VIEW = 64  # pixels across the square that the graph is shown
CELLS = 4  # across the view; each proposes one face
VIEW_EYES = (20 + 22j, 44 + 22j)  # x + iy; where a close-up puts the eyes

_EYES = "left x, left y, right x, right y, in the view's pixels"

FINDER_CONTRACT = Contract(
    name="FaceFinder",
    description="Proposes upright faces in a view of a photo, and judges a close-up of one.",
    inputs=(Image(name="image", shape=(VIEW, VIEW, 3), description="A view of the photo, sRGB"),),
    outputs=(
        Tensor(name="scores", shape=(CELLS**2,), description="Each cell's belief in a face, 0-1"),
        Tensor(name="proposals", shape=(4 * CELLS**2,), description=f"Each cell's eyes: {_EYES}"),
        Tensor(name="face", shape=(1,), description="The belief that this close-up shows a face"),
        Tensor(name="covered", shape=(1,), description="The belief that its cheeks are covered"),
        Tensor(name="eyes", shape=(4,), description=f"Its eyes: {_EYES}"),
    ),
)
