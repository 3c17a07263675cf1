"""What every engine offers. Nothing here imports torch, so the command line can do without it."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from zoo.interfaces.tiling import Tiling

# `Backbone.decide`'s maps and the `thumbnail` that they came from, each [1,c,h,w].
Decisions = Mapping[str, np.ndarray]
WHOLE_WINDOW = np.array([0, 0, 1, 1], np.float32)
MAX_WORKERS = 16  # each holds a tile's features


class Engine(Protocol):
    """Images are float32 [H,W,3]. `workers` tiles may run at once; the other attributes are those of a `Backbone`."""

    task: str
    multiple: int
    thumbnail: int
    tiling: Tiling
    workers: int

    def decide(self, thumbnail: np.ndarray) -> Decisions: ...

    def survey(self, sample: Callable[[], np.ndarray], decisions: Decisions) -> Any:
        """The model's `whole_photo` statistics, for `run` to use in every tile. It asks for a sample if it has any."""

    def run(self, tile: np.ndarray, window: np.ndarray, decisions: Decisions, statistics: Any) -> np.ndarray:
        """The restored tile, not yet clamped. `window` is its left, top, width and height as shares of the photo."""


def count_workers() -> int:
    """One to a core, or OMP_NUM_THREADS as in torch. torchrun sets that, so that its processes share the cores."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(int(asked) if asked.isdecimal() and int(asked) else cores, MAX_WORKERS)
