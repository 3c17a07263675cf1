"""The batches of a run. Each depends only on the seed, its number and the process's rank."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from zoo.interfaces.framing import Example, Framing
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
        examples = [self.source.draw(rng, self.framing) for _ in range(self.size)]
        batch = {name: _stack([each[name] for each in examples]) for name in examples[0]}
        augment = self.framing.augment
        if augment.colour:
            tint = torch.from_numpy(1 + augment.colour * rng.uniform(-1, 1, (self.size, 3, 1, 1))).float()
            for name in batch.keys() - {"window"}:
                batch[name].mul_(tint).clamp_(max=1)
        return batch

    def starting(self, number: int, workers: int) -> Iterator[Example]:
        # Workers are spawned because libvips hangs in a forked one.
        context = "spawn" if workers else None
        numbers = range(number, 2**62)
        return iter(DataLoader(self, None, sampler=numbers, num_workers=workers, multiprocessing_context=context))


def _stack(tensors: list[Tensor]) -> Tensor:
    if tensors[0].ndim < 3:
        return torch.stack(tensors)
    return torch.stack([each.permute(1, 2, 0) for each in tensors]).permute(0, 3, 1, 2)  # channels last


def mixup(batch: Example, chance: float, rng: np.random.Generator) -> Example:
    """With some chance, blend every example with its neighbour in the batch."""
    if rng.random() >= chance or "window" in batch:
        return batch
    share = float(rng.beta(MIXUP_BETA, MIXUP_BETA))
    return {name: each.lerp(each.roll(1, 0), share) for name, each in batch.items()}
