"""A data source made of others."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from zoo.data.folders import PairedFolders
from zoo.data.pairing import INPUT_NAMES, subfolders
from zoo.data.splitting import VALIDATION_PHOTOS
from zoo.data.synthetic import GoodPhotos
from zoo.errors import ZooError
from zoo.interfaces.framing import Example, Framing
from zoo.interfaces.slots import Weighted
from zoo.interfaces.source import DataSource
from zoo.registry import register

log = logging.getLogger("zoo")

# The share of a user's pairs whose reference is the input too, so that a model goes on leaving good photos alone.
UNCHANGED = 0.2


@register()
class Mixture(DataSource):
    """Draws from its parts in proportion to their weights. The part `lol`, or `lol+more`, reads `root/lol`.

    A `root` that is itself a paired set is trained on alone, so any recipe takes a user's pairs.
    """

    def __init__(self, root: Path, parts: dict[str, Weighted[DataSource]]) -> None:
        used = {name: part for name, part in parts.items() if part.weight}
        if subfolders(root, INPUT_NAMES):
            log.info("%s holds pairs, which take the place of the recipe's mixture", root)
            leaves_good_photos = any(
                issubclass(part.component, GoodPhotos) or part.arguments.get("untouched") for part in used.values()
            )
            self.parts: list[DataSource] = [PairedFolders(root, unchanged=UNCHANGED * leaves_good_photos)]
            self.shares = np.ones(1)
            return
        folders = {name: name.partition("+")[0] for name in used}
        present = {entry.name for entry in root.iterdir()}
        needed = sorted({folders[name] for name, part in used.items() if "root" not in part.arguments})
        if not used or not present.issuperset(needed):
            raise ZooError(f"{root} should hold pairs (as low and high), or the folders {', '.join(needed)}")
        self.parts = [part.build(root=root / folders[name]) for name, part in used.items()]
        weights = np.array([part.weight for part in used.values()])
        self.shares = weights / weights.sum()

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def photos(self) -> list[Path]:
        return sorted({photo for part in self.parts for photo in part.photos()})

    def files(self) -> list[Path]:
        return sorted({file for part in self.parts for file in part.files()})

    def draw_batch(self, rng: np.random.Generator, framing: Framing, size: int) -> Example:
        """By systematic sampling: each part gets its share of the batch, rounded up or down at random."""
        ends = np.append(np.floor(np.cumsum(self.shares[:-1]) * size + rng.random()).clip(max=size), size)
        counts = np.diff(ends, prepend=0).astype(int).tolist()
        drawn = [part.draw_batch(rng, framing, count) for part, count in zip(self.parts, counts, strict=True) if count]
        return {name: torch.cat([batch[name] for batch in drawn]) for name in drawn[0]}

    def validation(self) -> Iterator[Example]:
        for part, share in zip(self.parts, self.shares, strict=True):
            yield from islice(part.validation(), max(round(share * VALIDATION_PHOTOS), 1))
