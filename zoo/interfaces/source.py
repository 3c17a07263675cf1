"""The DataSource interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from zoo.interfaces.framing import Example, Framing
from zoo.registry import Component


class DataSource(Component, ABC):
    """Training and validation examples: `input` and `target` as float [3,H,W] in [0, 1].

    It must take all its randomness from `rng`, which is what lets a resumed run equal an unbroken one.
    """

    @abstractmethod
    def __len__(self) -> int:
        """The number of examples in an epoch."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, framing: Framing) -> Example: ...

    @abstractmethod
    def validation(self) -> Iterator[Example]:
        """Whole photos that `draw` never shows, the same on every call."""

    def photos(self) -> Sequence[Path]:
        """The files of the good photos that `draw` shows, by which a model remembers the scenes that it saw."""
        return ()
