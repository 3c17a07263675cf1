"""Where a photo is cut into tiles, and which of its pixels stand for the whole."""

from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Tiling:
    """How a model is tiled, in pixels.

    size: the side of a tile, without its margin.
    whole: a photo with no more pixels than a square of this side is not tiled.
    margin: the context around a tile, which is computed and thrown away.
    blend: the width over which neighbouring tiles are cross-faded.
    """

    size: int = 768
    whole: int = 1280
    margin: int = 64
    blend: int = 64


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


def spread(steps: Any, count: int, length: int) -> Any:
    """The indices, for `steps` in an array or a tensor, of `count` pixels spread evenly over `length`."""
    return (2 * steps + 1) * length // (2 * count)


def bands(length: int, count: int, size: int) -> np.ndarray:
    """The indices of `count` runs of `size` pixels spread evenly over `length`, or of all that there are."""
    if count * size >= length:
        return np.arange(length)
    starts = spread(np.arange(count), count, length) - size // 2
    return (starts[:, None] + np.arange(size)).ravel()
