"""Keeping what lies under transparent pixels from the model."""

import numpy as np


def fill_hidden(pixels: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """`pixels` [H,W,C] with mirror images of those that are `visible` [H,W] in place of the rest.

    So the whole has the visible part's levels and texture, and its outline is no edge.
    """
    if len(pixels) > pixels.shape[1]:  # fewer, longer lines
        return fill_hidden(pixels.swapaxes(0, 1), visible.T).swapaxes(0, 1)
    filled, shown_rows = np.empty(pixels.shape, pixels.dtype), np.asarray(visible.any(1))
    for row, source in enumerate(_mirrored(shown_rows)):
        filled[row] = pixels[source] if visible[source].all() else pixels[source].take(_mirrored(visible[source]), 0)
    return filled


def _mirrored(visible: np.ndarray) -> np.ndarray:
    """For each place on a line, itself if visible, or else the visible place that mirrors it in the nearest one."""
    shown, places = np.flatnonzero(visible), np.arange(len(visible))
    before = np.maximum(np.cumsum(visible) - 1, 0)
    after = np.minimum(before + 1, len(shown) - 1)
    nearest = np.where(places - shown[before] <= shown[after] - places, before, after)
    away = shown[nearest] - places
    rank = (nearest + away - np.sign(away)) % (2 * len(shown))
    return shown[np.minimum(rank, 2 * len(shown) - 1 - rank)]
