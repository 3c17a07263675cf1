"""EXIF's eight orientations."""

import numpy as np

from zoo.media.threads import in_parallel

BAND = 256  # rows at a time, so that a transposed read stays in the cache


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored pixels [H,W,C], as they are to be shown."""
    if orientation == 1:
        return pixels
    # As one value, a pixel is copied in one step and not in one for each channel.
    whole = np.ascontiguousarray(pixels).view(f"V{pixels.shape[2] * pixels.itemsize}")
    view = whole.swapaxes(0, 1) if orientation > 4 else whole
    view = view[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    result = np.empty(view.shape, view.dtype)
    in_parallel(lambda top: np.copyto(result[top : top + BAND], view[top : top + BAND]), range(0, len(view), BAND))
    return result.view(pixels.dtype)


def turned_back(pixels: np.ndarray, orientation: int) -> np.ndarray:
    return upright(pixels, {6: 8, 8: 6}.get(orientation, orientation))
