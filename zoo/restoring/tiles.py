"""Where a photo is cut into tiles, and which of its pixels stand for the whole."""

from math import ceil
from typing import NamedTuple

import numpy as np

from zoo.interfaces.tiling import Tiling
from zoo.ops.sampling import spread


class Span(NamedTuple):
    """A tile along one axis: the network sees `seen`, of which `kept` is used."""

    seen: slice
    kept: slice

    @property
    def inner(self) -> slice:
        """`kept`, counted from the start of `seen`."""
        return slice(self.kept.start - self.seen.start, self.kept.stop - self.seen.start)


def spans(length: int, tiling: Tiling, multiple: int) -> list[Span]:
    """Tiles of about equal size. Each keeps `blend` pixels of the next, and starts on the network's grid."""

    def on_grid(value: float) -> int:
        return ceil(value / multiple) * multiple

    step = on_grid(max(length / ceil(length / tiling.size), tiling.blend))
    margin = on_grid(tiling.margin)
    found = []
    for start in range(0, max(length - tiling.blend, 1), step):
        stop = start + step + tiling.blend
        seen = slice(max(start - margin, 0), min(on_grid(stop) + margin, length))
        found.append(Span(seen, slice(start, min(stop, length))))
    return found


def bands(length: int, count: int, size: int) -> np.ndarray:
    """The indices of `count` runs of `size` pixels spread evenly over `length`, or of all that there are."""
    if count * size >= length:
        return np.arange(length)
    starts = spread(np.arange(count), count, length) - size // 2
    return (starts[:, None] + np.arange(size)).ravel()
