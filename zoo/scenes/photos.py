"""A scene's photos at the size that it is trained at."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.interfaces.view import TURNS, View
from zoo.media.picture import Picture
from zoo.media.reading import picture_size, read_picture
from zoo.ops.pixels import to_float

NGP_MASK = "dynamic_mask_"  # Instant NGP's masks lie beside their photos under this prefix, and are white where masked
MASK_MARGIN = 2  # pixels: as far as resampling spreads a masked thing


class ScaledPhoto(NamedTuple):
    pixels: Tensor  # [3,h,w], upright and over black; in half precision, since a scene holds all of its photos
    size: tuple[int, int]  # of the upright original
    orientation: int
    camera: str  # differs between photos that cannot share intrinsics
    alpha: Tensor | None = None  # [h,w], unless the photo is opaque


def read_photo(path: Path, most: int | None = None) -> ScaledPhoto:
    """Downscaled to about `most` pixels if it has more."""
    size = picture_size(path) if path.suffix.lower() in (".jpg", ".jpeg") else None
    # A JPEG decodes far quicker at a fraction of its size. Some is kept in hand, to resample it well.
    picture = read_picture(path, round(1.4 * min(fitted(size, most))) if size and most else None)
    size = size or (picture.pixels.shape[1], picture.pixels.shape[0])

    def scaled(bands: np.ndarray) -> Tensor:
        return resized(torch.from_numpy(bands).permute(2, 0, 1), fitted(size, most) if most else size)

    alpha = None if picture.alpha is None else to_float(picture.alpha)
    clear = None if alpha is None or alpha.min() == 1 else scaled(alpha)[0].half()
    pixels = scaled(over_black(picture)).contiguous().half()
    return ScaledPhoto(pixels, size, picture.orientation, f"{size} {picture.camera}", clear)


def read_mask(path: Path, view: View, size: tuple[int, int]) -> Tensor:
    """Which pixels [h,w] of the upright photo count. A mask lies on the pixels that were posed."""
    picture = read_picture(path)
    grey = torch.from_numpy(to_float(picture.pixels)[..., 0] * (1 if picture.alpha is None else picture.alpha[..., 0]))
    white = grey > grey.max() / 2  # some masks hold 0 and 1
    masked = (white if path.name.startswith(NGP_MASK) else ~white)[None].float()
    if picture.orientation == 1 and same_shape(size_of(masked), (view.intrinsics.width, view.intrinsics.height)):
        (a, b), (c, d) = TURNS[view.orientation]
        masked = (masked.mT if b else masked).flip([axis for axis, sign in ((2, a + b), (1, c + d)) if sign < 0])
    if not same_shape(size_of(masked), view.size):
        raise ZooError(f"the mask {path} is not the shape of the photo {view.name}")
    return F.max_pool2d(F.adaptive_max_pool2d(masked, size[::-1]), 2 * MASK_MARGIN + 1, 1, MASK_MARGIN)[0] == 0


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
