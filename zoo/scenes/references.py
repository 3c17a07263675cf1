"""The bright photos that some views have."""

from torch import Tensor

from zoo.interfaces.pipeline import Shot
from zoo.scenes.photos import check_reference, read_photo, resized, size_of


def read_reference(shot: Shot) -> Tensor:
    """A training shot's reference [3,h,w], at the size of its enhanced photo."""
    assert shot.reference is not None and shot.enhanced is not None
    photo = read_photo(shot.reference)
    check_reference(shot.reference, photo.size, shot.view)
    return resized(photo.pixels, size_of(shot.enhanced))
