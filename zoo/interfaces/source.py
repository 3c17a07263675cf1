"""The DataSource interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from zoo.interfaces.framing import Example, Framing
from zoo.registry import Component


class DataSource(Component, ABC):
    """Training and validation examples: `input` and `target` as float [3,H,W] in [0, 1].

    A subclass writes `draw`, for one example, or the quicker `draw_batch`. It must take all its randomness from
    `rng`, which is what lets a resumed run equal an unbroken one.
    """

    @abstractmethod
    def __len__(self) -> int:
        """The number of examples in an epoch."""

    def draw(self, rng: np.random.Generator, framing: Framing) -> Example:
        if type(self).draw_batch is DataSource.draw_batch:
            raise TypeError(f"{type(self).__name__} must define draw or draw_batch")
        return {name: values[0] for name, values in self.draw_batch(rng, framing, 1).items()}

    def draw_batch(self, rng: np.random.Generator, framing: Framing, size: int) -> Example:
        """`size` examples, stacked, on `framing.device`."""
        examples = [self.draw(rng, framing) for _ in range(size)]
        return {name: torch.stack([example[name] for example in examples]).to(framing.device) for name in examples[0]}

    @abstractmethod
    def validation(self) -> Iterator[Example]:
        """Whole photos that `draw` never shows, the same on every call."""

    def photos(self) -> Sequence[Path]:
        """The files of the good photos that `draw` shows, by which a model remembers the scenes that it saw."""
        return ()

    def files(self) -> Sequence[Path]:
        """Every file that `draw` reads. A run refuses to resume if their content has changed."""
        return self.photos()
