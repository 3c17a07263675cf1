"""Sharing the parts of one large picture among the cores. NumPy, zlib and libvips all release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 8)


def in_parallel(work: Callable[[int], Result], parts: Sequence[int]) -> list[Result]:
    if len(parts) < 2:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, parts))
