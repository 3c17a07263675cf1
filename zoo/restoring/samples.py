"""The pixels that stand for a whole photo."""

import numpy as np

from zoo.ops.pixels import to_float
from zoo.ops.sampling import spread
from zoo.restoring.tiles import fits

PATCH = 128  # the side of each patch in a survey's mosaic


def even_sample(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Evenly spread pixels, as floats [height,width,C]."""
    rows, columns = (
        spread(np.arange(count), count, side) for count, side in zip((height, width), pixels.shape, strict=False)
    )
    return to_float(pixels[rows].take(columns, 1))


def mosaic(pixels: np.ndarray, count: int, patch: int) -> np.ndarray:
    """Evenly spread patches, at most `count` along each side, as one float picture."""
    rows, columns = (_bands(side, count, patch) for side in pixels.shape[:2])
    return to_float(pixels[rows[:, None], columns])


def survey_sample(pixels: np.ndarray, side: int, aligned: bool = False) -> np.ndarray:
    """About `side` squared pixels: a mosaic, which keeps the photo's texture, or an even sample, which has no seams.

    It is the one that adds less roughness to the photo's own; or, if it must be `aligned` with maps of the whole
    photo, the even one.
    """
    if fits(pixels, side):
        return to_float(pixels)
    if aligned:
        return even_sample(pixels, min(pixels.shape[0], side), min(pixels.shape[1], side))
    patches = mosaic(pixels, max(side // PATCH, 1), PATCH)
    return min(patches, even_sample(pixels, *patches.shape[:2]), key=_roughness)


def _roughness(sample: np.ndarray) -> float:
    return sum(np.square(np.diff(sample, axis=axis)).sum() for axis in (0, 1))


def _bands(length: int, count: int, size: int) -> np.ndarray:
    """The indices of `count` runs of `size` pixels spread evenly over `length`, or of all that there are."""
    if count * size >= length:
        return np.arange(length)
    starts = spread(np.arange(count), count, length) - size // 2
    return (starts[:, None] + np.arange(size)).ravel()
