"""The DataSource interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zoo.data.framing import Example, Framing
from zoo.media.reading import read_picture
from zoo.registry import Component

CACHE_BYTES = 3 * 2**30


class DataSource(Component, ABC):
    """Training and validation examples: `input` and `target` as float [3,H,W] in [0, 1].

    It must take all its chance from `rng`, which is what lets a resumed run equal an unbroken one.
    """

    @abstractmethod
    def __len__(self) -> int:
        """The number of examples in an epoch."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, framing: Framing) -> Example: ...

    @abstractmethod
    def validation(self) -> Iterator[Example]:
        """Whole photos that `draw` never shows, the same on every call."""


class Photos:
    """Reads photos as RGB arrays, keeping as many decoded as fit a budget."""

    def __init__(self) -> None:
        self.kept: dict[Path, np.ndarray] = {}
        self.room = CACHE_BYTES

    def __call__(self, path: Path) -> np.ndarray:
        if path in self.kept:
            return self.kept[path]
        pixels = read_picture(path).rgb()
        if pixels.nbytes <= self.room:
            self.kept[path] = pixels
            self.room -= pixels.nbytes
        return pixels

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Photos, ()  # a loader's worker fills its own
