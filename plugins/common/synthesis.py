"""Data sources that make pairs by degrading good photos."""

import io
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from zoo import DataSource, Example, Frame, Framing, Share, ZooError, register
from zoo.data import TARGET_NAMES, PhotoCache, group_scenes, hold_out, pictures, some, subfolders, validation_frame
from zoo.ops import from_float, to_float


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def tint(rng: np.random.Generator, spread: float) -> np.ndarray:
    """RGB gains [3,1] about 1, mostly along warm to cool, as real light varies."""
    warmth, green = rng.normal(0, spread, 2)
    return np.exp([warmth, green / 3, -warmth], dtype=np.float32)[:, None]


def record(rng: np.random.Generator, frame: Frame, values: np.ndarray, jpeg: float) -> np.ndarray:
    """As a camera saves it: in 8 bits and, with the chance `jpeg`, with the crop compressed."""
    pixels = from_float(values, np.uint8)
    if rng.random() < jpeg:
        file = io.BytesIO()
        crop = frame.crop(pixels).transpose(1, 2, 0)
        Image.fromarray(crop).save(file, "JPEG", quality=int(rng.integers(70, 99)))
        crop[:] = np.asarray(Image.open(file))
    return to_float(pixels)


class Synthetic(DataSource):
    """Good photos in `root`, or in its subfolder `clear` or the like, with some scenes held out."""

    def __init__(self, root: Path, validation: Share = 0.03) -> None:
        self.folder = next(iter(subfolders(root, TARGET_NAMES)), root)
        self.read = PhotoCache()
        photos = pictures(self.folder)
        held = hold_out(group_scenes(photos, self.read), validation)
        self.trained, self.held = [each for each in photos if each not in held], sorted(held)

    @abstractmethod
    def degrade(self, rng: np.random.Generator, frame: Frame, photo: Path) -> tuple[np.ndarray, np.ndarray]:
        """The degraded and the good pixels of a frame, each [3,N]."""

    def mean(self, photo: Path) -> float:
        return float(to_float(self.read(photo)[::16, ::16]).mean())

    def __len__(self) -> int:
        return len(self.trained)

    def photos(self) -> list[Path]:
        return self.trained

    def draw(self, rng: np.random.Generator, framing: Framing) -> Example:
        photo = self.trained[rng.integers(len(self.trained))]
        frame = framing.draw(rng, *self.read(photo).shape[:2])
        return frame.example(*self.degrade(rng, frame, photo))

    def validation(self) -> Iterator[Example]:
        for number, photo in enumerate(some(self.held)):
            frame = validation_frame(self.read(photo))
            yield frame.example(*self.degrade(np.random.default_rng(number), frame, photo))


@register()
class GoodPhotos(Synthetic):
    """PhotoCache that must come back unchanged. Those with a mean under `darkest` are left out."""

    def __init__(self, root: Path, validation: Share = 0.03, darkest: Share = 0.0) -> None:
        super().__init__(root, validation)
        self.trained, self.held = ([p for p in each if self.mean(p) >= darkest] for each in (self.trained, self.held))
        if not self.trained:
            raise ZooError(f"no photo in {root} has a mean of {darkest} or more")

    def degrade(self, rng: np.random.Generator, frame: Frame, photo: Path) -> tuple[np.ndarray, np.ndarray]:
        clean = frame.cut(self.read(photo))
        return clean, clean
