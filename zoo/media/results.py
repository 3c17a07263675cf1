"""What Python callers get back for a file."""

from typing import Any

from PIL import Image

from zoo.media.picture import Picture
from zoo.media.pillow import to_pil
from zoo.media.writing import encode_picture


def as_pil(picture: Picture, strip_location: bool) -> Image.Image:
    return to_pil(picture)


def as_image(picture: Picture, strip_location: bool, unchanged: bool) -> Any:
    bands = picture.bands()
    return bands if bands.itemsize > 1 and bands.shape[2] > 1 else to_pil(picture)


def as_bytes(picture: Picture, strip_location: bool, unchanged: bool) -> bytes:
    return encode_picture(picture, picture.format or "PNG", strip_location=strip_location)
