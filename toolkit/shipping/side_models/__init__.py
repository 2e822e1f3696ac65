"""The models that a skin bundle holds beside the skin model: a file each, and a row here.

A file's `gates` must import without PyTorch, for `check`. Its `exportable` imports what it needs.
"""

from toolkit.shipping.side_models import face_finder, photo_quality, skin_reference

SIDE_MODELS = {
    "FaceFinder": face_finder,
    "SkinReference": skin_reference,
    "PhotoQuality": photo_quality,
}
