"""Data sources that make pairs by degrading good photos, a batch at a time on the training device."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import Tensor

from zoo.data.cache import PhotoCache
from zoo.data.pairing import TARGET_NAMES, pictures, subfolders
from zoo.data.randomness import BatchRandom
from zoo.data.splitting import VALIDATION_SIDE, group_scenes, hold_out, thinned
from zoo.errors import ZooError
from zoo.interfaces.framing import Example, Frames, Framing, Grid
from zoo.interfaces.slots import Share
from zoo.interfaces.source import DataSource
from zoo.ops.global_statistics import recording, replaying
from zoo.ops.pixels import to_float
from zoo.registry import register


@dataclass(frozen=True)
class Canvas:
    """What a degradation may know of the images that it is given.

    grid: where their pixels lie in the photos (`grid.x`, `grid.y`); `grid.cut` takes the same from other pictures.
    dense: whether they are crops, whose pixels are neighbours, and not samples spread over the whole photo.
    """

    photos: Sequence[Path]
    grid: Grid
    dense: bool
    random: BatchRandom


class SyntheticPairs(DataSource):
    """Good photos in `root`, or in its subfolder `clear` or the like, with some scenes held out.

    A subclass writes `degrade`. That runs twice for a batch, with the same random values: on a sample of each whole
    photo, then on its crop. So a statistic that is passed through `zoo.whole_photo` is the whole photo's in both.
    """

    def __init__(self, root: Path, validation: Share = 0.03) -> None:
        self.folder = next(iter(subfolders(root, TARGET_NAMES)), root)
        self.read = PhotoCache()
        depths = subfolders(self.folder, ("depth",))
        photos = [photo for photo in pictures(self.folder) if not any(map(photo.is_relative_to, depths))]
        held = hold_out(group_scenes(photos, self.read), validation)
        self.trained, self.held = [photo for photo in photos if photo not in held], sorted(held)

    @abstractmethod
    def degrade(self, good: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor]:
        """Good images [B,3,H,W] in [0, 1], to the degraded ones and what a model should make of those."""

    def keep(self, wanted: Sequence[Path], otherwise: str) -> None:
        """Use only these photos; `otherwise` says what is wrong if none is left."""
        chosen = set(wanted)
        self.trained, self.held = ([photo for photo in part if photo in chosen] for part in (self.trained, self.held))
        if not self.trained:
            raise ZooError(f"no photo in {self.folder} {otherwise}")

    def keep_bright(self, darkest: float) -> None:
        if darkest:
            means = {photo: to_float(self.read(photo)[::16, ::16]).mean() for photo in self.trained + self.held}
            self.keep([photo for photo in means if means[photo] >= darkest], f"has a mean of {darkest} or more")

    def __len__(self) -> int:
        return len(self.trained)

    def photos(self) -> list[Path]:
        return self.trained

    def draw_batch(self, rng: np.random.Generator, framing: Framing, size: int) -> Example:
        photos = [self.trained[index] for index in rng.integers(len(self.trained), size=size)]
        pixels = [self.read(photo) for photo in photos]
        return self._batch(photos, pixels, framing.draw(rng, pixels), int(rng.integers(2**62)))

    def validation(self) -> Iterator[Example]:
        for number, photo in enumerate(thinned(self.held)):
            pixels = self.read(photo)
            batch = self._batch([photo], [pixels], Frames.whole(pixels, VALIDATION_SIDE), 2 * number)
            yield {name: images[0] for name, images in batch.items()}

    def _batch(self, photos: list[Path], pixels: list[np.ndarray], frames: Frames, seed: int) -> Example:
        def degraded(grid: Grid) -> tuple[Tensor, Tensor]:
            random = BatchRandom(seed, len(photos), grid.device)
            return self.degrade(grid.cut(pixels), Canvas(photos, grid, grid is frames.crop, random))

        with recording() as statistics:
            overviews = degraded(frames.overview)
        with replaying(statistics):
            return frames.batch(degraded(frames.crop), overviews)


@register()
class GoodPhotos(SyntheticPairs):
    """Photos that must come back unchanged. Those with a mean under `darkest` are left out."""

    def __init__(self, root: Path, validation: Share = 0.03, darkest: Share = 0.0) -> None:
        super().__init__(root, validation)
        self.keep_bright(darkest)

    def degrade(self, good: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor]:
        return good, good
