"""A scene's photos at the size that it is trained at."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.interfaces.view import View
from zoo.media.picture import Picture
from zoo.media.reading import read_picture
from zoo.ops.pixels import to_float


class Photo(NamedTuple):
    pixels: Tensor  # [3,h,w], upright; in half precision, since a scene holds all of its photos
    size: tuple[int, int]  # of the upright original
    orientation: int
    lens: str  # differs between photos that cannot share a camera


def read_photo(path: Path, most: int | None = None) -> Photo:
    """Downscaled to about `most` pixels if it has more."""
    picture = read_picture(path)
    pixels = over_black(picture)
    size = pixels.shape[1], pixels.shape[0]
    small = resized(torch.from_numpy(pixels).permute(2, 0, 1), fitted(size, most) if most else size)
    tags = [picture.metadata.get(f"exif-{tag}", (0, ""))[1] for tag in ("ifd0-Model", "ifd2-FocalLength")]
    return Photo(small.contiguous().half(), size, picture.orientation, str((size, tags)))


def over_black(picture: Picture) -> np.ndarray:
    """Float RGB, with black behind any transparency, as a scene is drawn."""
    pixels = to_float(picture.rgb())
    return pixels if picture.alpha is None else pixels * to_float(picture.alpha)


def fitted(size: tuple[int, int], most: int) -> tuple[int, int]:
    scale = min((most / (size[0] * size[1])) ** 0.5, 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def size_of(pixels: Tensor) -> tuple[int, int]:
    return pixels.shape[2], pixels.shape[1]


def resized(pixels: Tensor, size: tuple[int, int]) -> Tensor:
    if size_of(pixels) == size:
        return pixels.float()
    return F.interpolate(pixels[None].float(), size[::-1], mode="bicubic", antialias=True)[0].clamp(0, 1)


def same_shape(a: tuple[int, int], b: tuple[int, int]) -> bool:
    """Whether one size is the other scaled, give or take the rounding."""
    return abs(np.log(a[0] * b[1] / (a[1] * b[0]))) < 0.005 + 2 / min(*a, *b)


def check_reference(path: Path, size: tuple[int, int], view: View) -> None:
    if not same_shape(size, view.size):
        raise ZooError(f"{path} is not the shape of the photo {view.name}; a reference shows the very same view")


def oriented(view: View, photo: Photo, path: Path) -> View:
    """COLMAP ignores EXIF, so its camera is of the stored pixels, unless only the upright photo has its shape."""
    for each in (replace(view, orientation=photo.orientation), view):
        if same_shape(each.size, photo.size):
            return each
    sizes = [f"{width}x{height}" for width, height in (photo.size, view.size)]
    raise ZooError(f"{path} is {sizes[0]} but its camera is {sizes[1]}; give photos that are not cropped or turned")
