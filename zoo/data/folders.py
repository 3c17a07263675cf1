"""Data sources that read a folder of degraded photos and one of good photos."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from zoo.data.cache import PhotoCache
from zoo.data.pairing import INPUT_NAMES, TARGET_NAMES, Pair, find_folder, match, pictures
from zoo.data.randomness import BatchRandom
from zoo.data.splitting import VALIDATION_SIDE, group_scenes, hold_out, thinned
from zoo.errors import ZooError, listed
from zoo.interfaces.framing import Example, Frames, Framing, Grid
from zoo.interfaces.slots import NonNegative, Share
from zoo.interfaces.source import DataSource
from zoo.registry import register

log = logging.getLogger("zoo")


def check_same_size(pair: Pair, degraded: np.ndarray, clean: np.ndarray) -> None:
    if degraded.shape[:2] != clean.shape[:2]:
        sizes = [f"{pixels.shape[1]}x{pixels.shape[0]}" for pixels in (degraded, clean)]
        raise ZooError(f"{pair.input} is {sizes[0]} but {pair.target} is {sizes[1]}; a pair must be one size")


@register()
class PairedFolders(DataSource):
    """Aligned pairs in two subfolders of `root`, with the share `validation` of their scenes held out.

    exposure: the largest random change of an input's brightness, in stops, so that a model cannot tell a scene by it.
    unchanged: the share of examples whose input is the reference itself.
    """

    def __init__(
        self,
        root: Path,
        inputs: Path | None = None,
        targets: Path | None = None,
        validation: Share = 0.05,
        exposure: NonNegative = 0.0,
        unchanged: Share = 0.0,
    ) -> None:
        self.exposure, self.unchanged = exposure, unchanged
        pairing = match(
            find_folder(root, inputs, INPUT_NAMES, "inputs"), find_folder(root, targets, TARGET_NAMES, "targets")
        )
        if unmatched := pairing.unmatched_inputs + pairing.unmatched_targets:
            log.warning("%d without a partner, and left out: %s", len(unmatched), listed(unmatched))
        self.read = PhotoCache()
        self.scenes = group_scenes(sorted({pair.target for pair in pairing.pairs}), self.read)
        held = hold_out(self.scenes, validation)
        self.pairs = [pair for pair in pairing.pairs if pair.target not in held]
        self.held = [pair for pair in pairing.pairs if pair.target in held]
        for pair in thinned(pairing.pairs, 2000):  # a bad file should stop a run now, not hours in
            self.load(pair)
        log.info("%d pairs to train on, and %d held out by scene", len(self.pairs), len(self.held))

    def __len__(self) -> int:
        return len(self.pairs)

    def photos(self) -> list[Path]:
        return sorted({pair.target for pair in self.pairs})

    def load(self, pair: Pair) -> tuple[np.ndarray, np.ndarray]:
        degraded, clean = self.read(pair.input), self.read(pair.target)
        check_same_size(pair, degraded, clean)
        return degraded, clean

    def files(self) -> list[Path]:
        return [path for pair in self.pairs for path in pair]

    def draw_batch(self, rng: np.random.Generator, framing: Framing, size: int) -> Example:
        degraded, clean = zip(
            *(self.load(self.pairs[n]) for n in rng.integers(len(self.pairs), size=size)), strict=True
        )
        frames, random = framing.draw(rng, clean), BatchRandom(int(rng.integers(2**62)), size, framing.device)
        gain, unchanged = 2 ** random.uniform(-self.exposure, self.exposure), random.bernoulli(self.unchanged)

        def cut(grid: Grid) -> tuple[Tensor, Tensor]:
            inputs, targets = (grid.cut(degraded) * gain).clamp(max=1), grid.cut(clean)
            return (torch.where(unchanged, targets, inputs) if self.unchanged else inputs), targets

        return frames.batch(cut(frames.crop), cut(frames.overview) if framing.thumbnail else ())

    def validation(self) -> Iterator[Example]:
        for degraded, clean in map(self.load, thinned(self.held)):
            whole = Frames.whole(clean, VALIDATION_SIDE).crop
            yield {"input": whole.cut([degraded])[0], "target": whole.cut([clean])[0]}


@register()
class UnpairedFolders(DataSource):
    """Degraded and good photos in two subfolders of `root`, which need have nothing in common.

    With `apart`, the folders are a paired set that is broken up: each scene gives its degraded photos
    or its references, never both, and some are held out as pairs to validate on.
    """

    def __init__(
        self, root: Path, inputs: Path | None = None, targets: Path | None = None, apart: bool = False
    ) -> None:
        self.paired = PairedFolders(root, inputs, targets) if apart else None
        self.read = self.paired.read if self.paired else PhotoCache()
        if self.paired:
            good = {target for scene in self.paired.scenes[::2] for target in scene}
            self.inputs = [pair.input for pair in self.paired.pairs if pair.target not in good]
            self.targets = sorted({pair.target for pair in self.paired.pairs if pair.target in good})
            if not (self.inputs and self.targets):
                raise ZooError(f"{root} has too few scenes to keep apart; set data.apart=false")
        else:
            self.inputs = pictures(find_folder(root, inputs, INPUT_NAMES, "inputs"))
            self.targets = pictures(find_folder(root, targets, TARGET_NAMES, "targets"))

    def __len__(self) -> int:
        return max(len(self.inputs), len(self.targets))

    def photos(self) -> list[Path]:
        return self.inputs + self.targets

    def draw_batch(self, rng: np.random.Generator, framing: Framing, size: int) -> Example:
        def crops(paths: list[Path]) -> Tensor:
            photos = [self.read(paths[index]) for index in rng.integers(len(paths), size=size)]
            return framing.draw(rng, photos).crop.cut(photos)

        if framing.thumbnail:
            raise ZooError("a model that takes a thumbnail trains on pairs only")
        return {"input": crops(self.inputs), "target": crops(self.targets)}

    def validation(self) -> Iterator[Example]:
        return self.paired.validation() if self.paired else iter(())
