"""Sorting splats by depth, and dealing them to the bands of the picture that their ellipses reach."""

from math import ceil, floor, log, sqrt
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import prange

from .compiling import inlined, kernel, parallel
from .lanes import WIDTH, prefetch
from .projection import DEPTH, FAINTEST, FIELDS, OPACITY

BAND = 16  # rows
CUTOFF = log(FAINTEST)
# These follow a sorted splat's own fields. The last three bound its ellipse, with `reach`.
LOG_OPACITY, HALF_HEIGHT, WIDEST_AT, SHEAR, NARROWING = range(FIELDS, FIELDS + 5)
AHEAD = 8  # how many rows ahead a table is fetched, where they are scattered through memory


class Bins(NamedTuple):
    order: np.ndarray  # [S]: the visible splats, nearest first
    splats: np.ndarray  # [S,WIDTH], in that order
    members: np.ndarray  # [M,2], band after band: a sorted splat, and the row for that band's share of its gradient
    starts: np.ndarray  # [bands+1]: where each band's members begin
    first_shares: np.ndarray  # [S+1]: where each sorted splat's shares begin


def bin_splats(splats: np.ndarray, height: int, workers: int) -> Bins:
    order = np.sort(_depth_keys(splats)).astype(np.int32)
    ordered = torch.empty(len(order), WIDTH, dtype=torch.float32).numpy()  # torch aligns each row to a cache line
    bands = np.empty((len(order), 2), np.int32)
    _bound(splats, order, height, ordered, bands, workers)
    return Bins(order, ordered, *_deal(bands, -(-height // BAND)))


@kernel
def _depth_keys(splats: Any) -> Any:
    """Positive floats sort as their bits do. With the index below them, ties keep their order, as in gsplat."""
    bits, keys, count = splats.view(np.int32), np.empty(len(splats), np.int64), 0
    for n in range(len(splats)):
        keys[count] = np.int64(bits[n, DEPTH]) << 32 | n
        count += splats[n, OPACITY] > 0
    return keys[:count]


@inlined
def _span(centre: float, low: float, high: float, size: int) -> tuple[int, int]:
    """The pixels whose centres lie from `low` to `high` past `centre`, as a start and a stop."""
    return ceil(min(max(centre + low - 0.5, 0), size)), floor(min(max(centre + high + 0.5, 0), size))


@parallel
def _bound(splats: Any, order: Any, height: int, ordered: Any, bands: Any, workers: int) -> None:
    """Fill `ordered`, and the start and stop of each one's `bands`."""
    for worker in prange(workers):
        for n in range(len(order) * worker // workers, len(order) * (worker + 1) // workers):
            prefetch(splats, order[min(n + AHEAD, len(order) - 1)] * FIELDS + FIELDS // 2)
            for field in range(FIELDS):
                ordered[n, field] = splats[order[n], field]
            a, b, c = np.float64(ordered[n, 2]), np.float64(ordered[n, 3]), np.float64(ordered[n, 4])
            log_opacity, determinant = log(ordered[n, OPACITY]), max(a * c - b * b, 1e-30)
            extent = 2 * max(log_opacity - CUTOFF, 0) / determinant
            ordered[n, LOG_OPACITY], ordered[n, HALF_HEIGHT] = log_opacity, sqrt(extent * a)
            ordered[n, WIDEST_AT] = -b * sqrt(extent / c)
            ordered[n, SHEAR], ordered[n, NARROWING] = -b / a, determinant / (a * a)
            top, bottom = _span(ordered[n, 1], -ordered[n, HALF_HEIGHT], ordered[n, HALF_HEIGHT], height)
            bands[n, 0], bands[n, 1] = top // BAND, -(-bottom // BAND) if bottom > top else 0


@kernel
def _deal(bands: Any, count: int) -> tuple[Any, Any, Any]:
    starts, first_shares = np.zeros(count + 2, np.int64), np.zeros(len(bands) + 1, np.int64)
    for n in range(len(bands)):
        for band in range(bands[n, 0], bands[n, 1]):
            starts[band + 2] += 1
    for band in range(2, len(starts)):
        starts[band] += starts[band - 1]
    members, share = np.empty((starts[-1], 2), np.int32), 0
    for n in range(len(bands)):
        for band in range(bands[n, 0], bands[n, 1]):
            members[starts[band + 1], 0], members[starts[band + 1], 1] = n, share
            starts[band + 1] += 1
            share += 1
        first_shares[n + 1] = share
    return members, starts[:-1], first_shares


@inlined
def reach(splats: Any, n: int, top: int, rows: int, width: int) -> tuple[int, int, int, int]:
    """The rows of the band at `top`, and the columns, that sorted splat `n` reaches: each as a start and a stop."""
    y, half_height, widest = splats[n, 1] - top, splats[n, HALF_HEIGHT], splats[n, WIDEST_AT]
    first, last = _span(y, -half_height, half_height, rows)
    above, below = first + 0.5 - y, last - 0.5 - y
    left_y, right_y = min(max(-widest, above), below), min(max(widest, above), below)
    left = splats[n, SHEAR] * left_y - sqrt(max(splats[n, NARROWING] * (half_height**2 - left_y**2), 0))
    right = splats[n, SHEAR] * right_y + sqrt(max(splats[n, NARROWING] * (half_height**2 - right_y**2), 0))
    start, stop = _span(splats[n, 0], left, right, width)
    return first, last, start, stop


@parallel
def gather_shares(shares: Any, first_shares: Any, order: Any, out: Any, workers: int) -> None:
    """Add up each splat's shares in its row of `out` [N,FIELDS]."""
    for worker in prange(workers):
        for n in range(len(order) * worker // workers, len(order) * (worker + 1) // workers):
            prefetch(out, order[min(n + AHEAD, len(order) - 1)] * FIELDS + FIELDS // 2)
            for share in range(first_shares[n], first_shares[n + 1]):
                for field in range(FIELDS):
                    out[order[n], field] += shares[share, field]
