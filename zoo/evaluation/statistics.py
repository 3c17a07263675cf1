"""LOE, DE and EME, by their usual definitions. Pictures are 8-bit RGB [H,W,3]."""

import numpy as np
from PIL import Image

from zoo.ops.sampling import spread

LOE_SIDE = 50
EME_BLOCK = 8


def loe(output: np.ndarray, source: np.ndarray) -> float:
    """Lightness order error (Wang et al., 2013), on a 50x50 grid of pixels.

    The mean, over those pixels, of how many others changed between darker and not darker than it.
    """
    grid = np.ix_(*(spread(np.arange(LOE_SIDE), LOE_SIDE, side) for side in output.shape[:2]))
    after, before = (pixels[grid].max(2).ravel() for pixels in (output, source))
    return float(((after[:, None] >= after) != (before[:, None] >= before)).sum() / len(after))


def de(output: np.ndarray) -> float:
    """Discrete entropy of the grey levels, in bits."""
    counts = np.array(_grey(output).histogram())
    shares = counts[counts > 0] / counts.sum()
    return float((shares * np.log2(1 / shares)).sum())


def eme(output: np.ndarray) -> float:
    """Agaian's measure of enhancement: the mean over 8x8 blocks of 20 log10((max + 1) / (min + 1)) in grey."""
    grey = np.asarray(_grey(output))
    down, across = (min(EME_BLOCK, side) for side in grey.shape)
    rows, columns = grey.shape[0] // down, grey.shape[1] // across
    blocks = grey[: rows * down, : columns * across].reshape(rows, down, columns, across)
    return float(20 * np.log10((blocks.max((1, 3)) + 1.0) / (blocks.min((1, 3)) + 1.0)).mean())


def _grey(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels).convert("L")
