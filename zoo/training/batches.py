"""The batches of a run. Each depends only on the seed, its number and the process's rank."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from zoo.interfaces.framing import CPU, Example, Framing
from zoo.interfaces.source import DataSource

MIXUP_BETA = 1.2


@dataclass
class Batches(Dataset[Example]):
    source: DataSource
    framing: Framing
    size: int
    seed: int
    rank: int

    def __getitem__(self, number: int) -> Example:
        rng = np.random.default_rng([self.seed, self.rank, number])
        batch = self.source.draw_batch(rng, self.framing, self.size)
        if colour := self.framing.augment.colour:
            gains = (1 + colour * rng.uniform(-1, 1, (self.size, 3, 1, 1))).astype(np.float32)
            tint = torch.from_numpy(gains).to(self.framing.device, non_blocking=True)
            batch |= {name: (images * tint).clamp(max=1) for name, images in batch.items() if images.ndim == 4}
        return batch

    def starting(self, number: int, workers: int) -> Iterator[Example]:
        numbers = range(number, 2**62)
        if not workers:
            return map(self.__getitem__, numbers)
        # Workers are spawned because libvips hangs in a forked one.
        on_cpu = replace(self, framing=replace(self.framing, device=CPU))
        return iter(DataLoader(on_cpu, None, sampler=numbers, num_workers=workers, multiprocessing_context="spawn"))


def mixup(batch: Example, probability: float, rng: np.random.Generator) -> Example:
    """With some probability, blend every example with its neighbour in the batch."""
    if rng.random() >= probability:
        return batch
    share = float(rng.beta(MIXUP_BETA, MIXUP_BETA))
    return {name: images.lerp(images.roll(1, 0), share) for name, images in batch.items()}
