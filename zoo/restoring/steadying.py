"""Keeping the brightness of restored video from flickering."""

import numpy as np

from zoo.ops.pixels import from_float, to_float
from zoo.ops.sampling import bilinear_weights

CELLS = 6  # along each side
SLOWEST = 0.04  # the share of a new frame that a still cell takes in
QUICKEST_AT = 0.15  # the relative change of the input at which a cell follows at once
FLOOR = 0.02  # keeps ratios steady near black


class Steadier:
    """Holds each coarse cell of the output near its recent level, for as long as the input there is still.

    Noise changes a cell little, so the cell is smoothed over about a second. A fade becomes
    part of the cell's trend, and is smoothed as much. Motion or a cut changes it much, and it follows at once.
    """

    def __init__(self) -> None:
        self.levels: np.ndarray | None = None  # [2,cells,cells,3]: the input's, then the output's
        self.trend = np.zeros(1, np.float32)  # their change in a frame

    def __call__(self, frame: np.ndarray, restored: np.ndarray) -> np.ndarray:
        """The input's pixels and the float output, to steady pixels of the input's type."""
        now = np.stack([_cells(to_float(frame)), _cells(restored)])
        if self.levels is None or self.levels.shape != now.shape:
            self.levels, self.trend = now, np.zeros_like(now)
        self.levels = np.maximum(self.levels + self.trend, 0)
        change = (np.abs(now[0] - self.levels[0]) / (self.levels[0] + FLOOR)).max(2, keepdims=True) / QUICKEST_AT
        rate = np.minimum(SLOWEST + change**2, 1)
        if np.median(rate) == 1:  # a cut, in which some cells stay alike by chance
            rate[:] = 1
        self.trend = (1 - rate**4) * (self.trend + rate**2 / 2 * (now - self.levels))
        self.levels = self.levels + rate * (now - self.levels)
        gain = (self.levels[1] + 1e-3) / (now[1] + 1e-3)
        down, across = (
            bilinear_weights((np.arange(side) + 0.5) / side, np.arange(cells)).astype(np.float32)
            for side, cells in zip(frame.shape[:2], gain.shape, strict=False)
        )
        return from_float(restored * (down @ (across @ gain).reshape(len(gain), -1)).reshape(frame.shape), frame.dtype)


def _cells(values: np.ndarray) -> np.ndarray:
    for _ in range(2):
        parts = np.array_split(values, min(CELLS, len(values)))
        values = np.stack([part.mean(0) for part in parts], 1)
    return values
