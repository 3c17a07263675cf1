"""Cutting a photo into tiles, working on each, and joining them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from zoo.interfaces.tiling import Tiling
from zoo.restoring.options import MIN_TILE

Region = tuple[slice, slice]  # rows and columns
Write = Callable[[Region, np.ndarray], None]
Report = Callable[[float], None]


class Span(NamedTuple):
    """A tile along one axis: the network sees `seen`, of which `kept` is used."""

    seen: slice
    kept: slice

    @property
    def inner(self) -> slice:
        """`kept`, counted from the start of `seen`."""
        return slice(self.kept.start - self.seen.start, self.kept.stop - self.seen.start)


def fits(pixels: np.ndarray, side: int) -> bool:
    """Whether a photo has no more pixels than a square of that side."""
    return max(pixels.shape[0], MIN_TILE) * max(pixels.shape[1], MIN_TILE) <= side**2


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


def map_tiles(
    compute: Callable[[Region], np.ndarray],
    write: Write,
    shape: Sequence[int],
    tiling: Tiling,
    multiple: int,
    workers: int,
    report: Report,
) -> None:
    """Give `write` every part of a picture once, from what `compute` makes of the tiles.

    Both may be called from several threads. `report` is told the share that is done, and may raise to stop.
    """
    rows, columns = (spans(side, tiling, multiple) for side in shape[:2])
    tiles = list(product(rows, columns))

    def kept(down: Span, across: Span) -> np.ndarray:
        return compute((down.seen, across.seen))[down.inner, across.inner]

    def finish(tile: tuple[Span, Span]) -> None:
        write((tile[0].kept, tile[1].kept), kept(*tile))

    def faded_row(number: int, down: Span) -> np.ndarray:
        parts = []
        for done, across in enumerate(columns, number * len(columns) + 1):
            parts.append(kept(down, across).swapaxes(0, 1))
            report(done / len(tiles))
        return np.concatenate([part.swapaxes(0, 1) for part in _cross_faded(parts, columns)], 1)

    if tiling.blend:
        strips = (faded_row(number, down) for number, down in enumerate(rows))
        for down, strip in zip(rows, _cross_faded(strips, rows), strict=True):
            write((slice(down.kept.start, down.kept.start + len(strip)), slice(None)), strip)
        return
    if min(workers, len(tiles)) == 1:
        for done, tile in enumerate(tiles, 1):
            finish(tile)
            report(done / len(tiles))
        return
    futures = [_pool(workers, os.getpid()).submit(finish, tile) for tile in tiles]
    try:
        for done, future in enumerate(futures, 1):
            future.result()
            report(done / len(tiles))
    finally:
        for future in futures:
            future.cancel()


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Shared by all callers, so that photos in flight take turns with the cache. A forked process needs its own."""
    return ThreadPoolExecutor(workers, "zoo-tile")


def _cross_faded(parts: Iterable[np.ndarray], places: Sequence[Span]) -> Iterator[np.ndarray]:
    """Parts that overlap along their first axis, as parts that abut: each fades in from the end of the last."""
    starts = [*(place.kept.start for place in places), places[-1].kept.stop]
    overlap = None
    for part, length in zip(parts, np.diff(starts), strict=True):
        if overlap is not None:
            fade = (np.arange(len(overlap), dtype=np.float32)[:, None, None] + 0.5) / len(overlap)
            part[: len(overlap)] += (1 - fade) * (overlap - part[: len(overlap)])
        overlap = part[length:].copy()
        yield part[:length]
