"""A data source made of others."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from zoo.data.folders import VALIDATION_PHOTOS, PairedFolders
from zoo.data.pairing import INPUT_NAMES, subfolders
from zoo.errors import ZooError
from zoo.interfaces.framing import Example, Framing
from zoo.interfaces.slots import Weighted
from zoo.interfaces.source import DataSource
from zoo.registry import register

log = logging.getLogger("zoo")


@register()
class Mixture(DataSource):
    """Draws from its parts in proportion to their weights. The part `lol`, or `lol+more`, reads `root/lol`.

    A `root` that is itself a paired set is trained on alone, so any recipe takes a user's pairs.
    """

    def __init__(self, root: Path, parts: dict[str, Weighted[DataSource]]) -> None:
        if subfolders(root, INPUT_NAMES):
            log.info("%s holds pairs, which take the place of the recipe's mixture", root)
            self.parts: list[DataSource] = [PairedFolders(root)]
            self.shares = np.ones(1)
            return
        used = {name: part for name, part in parts.items() if part.weight}
        folders = {name: name.partition("+")[0] for name in used}
        present = {each.name for each in root.iterdir()}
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

    def draw(self, rng: np.random.Generator, framing: Framing) -> Example:
        return self.parts[rng.choice(len(self.parts), p=self.shares)].draw(rng, framing)

    def validation(self) -> Iterator[Example]:
        for part, share in zip(self.parts, self.shares, strict=True):
            yield from islice(part.validation(), max(round(share * VALIDATION_PHOTOS), 1))
