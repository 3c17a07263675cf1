"""Data sources that read a folder of degraded photos and one of good photos."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zoo.data.cache import PhotoCache
from zoo.data.pairing import INPUT_NAMES, TARGET_NAMES, Pair, find_folder, match, pictures
from zoo.data.splitting import group_scenes, hold_out
from zoo.errors import ZooError, listed
from zoo.interfaces.framing import Example, Frame, Framing
from zoo.interfaces.slots import NonNegative, Share
from zoo.interfaces.source import DataSource
from zoo.registry import register

log = logging.getLogger("zoo")

VALIDATION_PHOTOS = 48
VALIDATION_SIDE = 1024


def validation_frame(pixels: np.ndarray) -> Frame:
    """The whole photo, skipping pixels if it is large, so that validation takes bounded time and memory."""
    height, width = pixels.shape[:2]
    return Frame.whole(height, width, stride=-(-max(height, width) // VALIDATION_SIDE))


def some(items: list, most: int = VALIDATION_PHOTOS) -> list:
    return items[:: -(-len(items) // most) or 1]


def check_same_size(pair: Pair, degraded: np.ndarray, clean: np.ndarray) -> None:
    if degraded.shape[:2] != clean.shape[:2]:
        sizes = [f"{each.shape[1]}x{each.shape[0]}" for each in (degraded, clean)]
        raise ZooError(f"{pair.input} is {sizes[0]} but {pair.target} is {sizes[1]}; a pair must be one size")


@register()
class PairedFolders(DataSource):
    """Aligned pairs in two subfolders of `root`, with the share `validation` of their scenes held out.

    exposure: the largest random change of an input's brightness, in stops, so that a model cannot tell a scene by it.
    """

    def __init__(
        self,
        root: Path,
        inputs: Path | None = None,
        targets: Path | None = None,
        validation: Share = 0.05,
        exposure: NonNegative = 0.0,
    ) -> None:
        self.exposure = exposure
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
        for pair in some(pairing.pairs, 2000):  # a bad file should stop a run now, not hours in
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

    def draw(self, rng: np.random.Generator, framing: Framing) -> Example:
        degraded, clean = self.load(self.pairs[rng.integers(len(self.pairs))])
        frame = framing.draw(rng, *clean.shape[:2])
        gain = 2 ** float(rng.uniform(-self.exposure, self.exposure)) if self.exposure else 1
        return frame.example(np.minimum(gain * frame.cut(degraded), 1), frame.cut(clean))

    def validation(self) -> Iterator[Example]:
        for degraded, clean in map(self.load, some(self.held)):
            frame = validation_frame(clean)
            yield frame.example(frame.cut(degraded), frame.cut(clean))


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

    def draw(self, rng: np.random.Generator, framing: Framing) -> Example:
        def one(paths: list[Path]) -> Example:
            pixels = self.read(paths[rng.integers(len(paths))])
            frame = framing.draw(rng, *pixels.shape[:2])
            values = frame.cut(pixels)
            return frame.example(values, values)

        if framing.thumbnail:
            raise ZooError("a model that takes a thumbnail trains on pairs only")
        return {"input": one(self.inputs)["input"], "target": one(self.targets)["target"]}

    def validation(self) -> Iterator[Example]:
        return self.paired.validation() if self.paired else iter(())
