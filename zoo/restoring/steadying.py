"""Keeping restored video steady: no flicker from frame to frame, and an exposure that only drifts within a shot."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zoo.ops.pixels import peak
from zoo.ops.sampling import bilinear_weights

CELLS = 18  # along each side, where a frame is measured
HELD_CELLS = 6  # along each side, where its level is held
SLOWEST = 0.025  # the share of a new frame that a still cell takes in
QUICKEST_AT = 0.15  # the relative change of the input at which a cell follows at once
FLOOR = 0.02  # keeps ratios steady near black
BAND = 24  # rows

TONES = 8  # input levels, evenly spaced in their logarithm, at which the model's effect is followed
FEWEST = 0.02  # the share of a frame that a tone must cover to be measured
DRIFT = 0.25  # how far the logarithm of a tone's gain may move in a second
EASING = 7  # frames over which a ceiling is averaged
SLACK = 0.04  # how far a whole frame's effect may pass that on the small copy by which it was foreseen


def cell_means(pixels: np.ndarray, cells: int = CELLS) -> np.ndarray:
    """[H,W,C] of any pixel type, to the means in [0, 1] of at most `cells` parts a side."""
    means = pixels
    for _ in range(2):
        parts = np.array_split(means, min(cells, len(means)))
        total = np.float32 if means.dtype.kind == "f" else np.uint32
        means = np.stack([np.divide(part.sum(0, total), len(part), dtype=np.float32) for part in parts], 1)
    return means / peak(pixels.dtype)


class Steadier:
    """Holds each coarse cell of the output near its recent level, for as long as the input there is still.

    Noise changes a cell little, so the cell is smoothed over some forty frames. A slow change becomes
    part of the cell's trend, and is smoothed as much. Motion changes it much, and it follows at once.
    """

    def __init__(self) -> None:
        self.levels: np.ndarray | None = None  # [2,cells,cells,3]: the input's, then the output's
        self.trend = np.zeros(1, np.float32)  # their change in a frame

    def gains(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """The cell means of a frame and of its restoration, to the coarse gains that steady each of them."""
        now = np.stack([cell_means(means, HELD_CELLS) for means in (before, after)])
        if self.levels is None:
            self.levels, self.trend = now, np.zeros_like(now)
        self.levels = np.maximum(self.levels + self.trend, 0)
        change = (np.abs(now[0] - self.levels[0]) / (self.levels[0] + FLOOR)).max(2, keepdims=True) / QUICKEST_AT
        rate = np.minimum(SLOWEST + change**2, 1)
        if np.median(rate) == 1:  # all has moved, and some cells stay alike by chance
            rate[:] = 1
        self.trend = (1 - rate**4) * (self.trend + rate**2 / 2 * (now - self.levels))
        self.levels = self.levels + rate * (now - self.levels)
        return (self.levels + 1e-3) / (now + 1e-3)


def stretched(cells: np.ndarray, over: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """`cells` stretched bilinearly `over` a picture, in bands of rows that stay in the cache.

    Not a matrix product: for one of this size BLAS starts threads, which then spin on the model's cores.
    """
    height, width = over.shape[:2]
    across = bilinear_weights((np.arange(width) + 0.5) / width, np.arange(cells.shape[1])).astype(np.float32) @ cells
    slopes = np.diff(across, axis=0, append=across[-1:])
    places = ((np.arange(height, dtype=np.float32) + 0.5) / height * len(cells) - 0.5).clip(0, len(cells) - 1)
    tops = np.union1d(np.arange(0, height, BAND), np.flatnonzero(np.diff(places.astype(int))) + 1)
    for top, bottom in pairwise([*tops, height]):
        cell = int(places[top])
        band = (places[top:bottom, None, None] - cell) * slopes[cell]
        band += across[cell]
        yield slice(top, bottom), band


def effect_by_tone(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """[TONES]: how far restoring moved the cells of each input level. It is the same wherever the camera puts them."""
    weights = _tone_weights(before)
    cover = weights.mean(0)
    seen = np.flatnonzero(cover >= FEWEST)
    return np.interp(np.arange(TONES), seen, (_effect(before, after) @ weights)[seen] / (len(weights) * cover[seen]))


def effect_ceilings(times: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """The greatest effects [N,TONES] that stay under a shot's own and change no faster than DRIFT.

    Holding an effect back cannot burn a frame out or add noise to it, as pushing one further would.
    """
    padded = np.pad(effects, ((1, 1), (0, 0)), "edge")
    effects = np.median([padded[:-2], effects, padded[2:]], 0)  # one flash must not dim the seconds around it
    drift = DRIFT * (times - times[0])[:, None]
    past = np.minimum.accumulate(effects - drift) + drift
    future = np.minimum.accumulate((effects + drift)[::-1])[::-1] - drift
    # A running minimum of noisy effects is jagged, and would flicker wherever it binds.
    padded = np.pad(np.minimum(past, future), ((EASING // 2, EASING // 2), (0, 0)), "edge")
    return sliding_window_view(padded, EASING, axis=0).mean(2) + SLACK


def allowed_share(before: np.ndarray, after: np.ndarray, ceiling: np.ndarray) -> float:
    """How much of the way from `before` to `after` a frame may go."""
    shares = np.linspace(0, 1, 33) ** 2
    effects = _effect(before, before + shares[:, None, None, None] * (after - before)).mean(1)
    return float(np.interp((_tone_weights(before) @ ceiling).mean(), effects, shares))


def _log_levels(means: np.ndarray) -> np.ndarray:
    return np.log(means.mean(-1) + FLOOR).reshape(*means.shape[:-3], -1)


def _effect(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.abs(_log_levels(after) - _log_levels(before))


def _tone_weights(before: np.ndarray) -> np.ndarray:
    return bilinear_weights(1 - _log_levels(before) / np.log(FLOOR), np.arange(TONES))
