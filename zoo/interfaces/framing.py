"""Which pixels of a photo a training example shows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from zoo.interfaces.slots import Count, Share
from zoo.ops.pixels import to_float
from zoo.ops.sampling import spread

Example = dict[str, Tensor]
Side = Annotated[int, Field(ge=8, le=8192)]
Scale = Annotated[float, Field(ge=0.01, le=8)]


@dataclass(frozen=True)
class Augment:
    """A recipe's `augment`; docs/recipes.md describes each key."""

    crop: Side | tuple[Side, Side] = 128
    patches: Count = 1
    scale: tuple[Scale, Scale] = (1.0, 1.0)
    resize: Side | None = None
    reframe: Annotated[float, Field(ge=0, lt=1)] = 0.0
    flip: bool = True
    rotate: bool = False
    colour: Share = 0.0
    mixup: Share = 0.0

    @property
    def size(self) -> tuple[int, int]:
        return (self.crop, self.crop) if isinstance(self.crop, int) else self.crop


@dataclass(frozen=True)
class Frame:
    """Grids of pixels chosen from a photo: the crop, then the thumbnail if the model takes one.

    `cut` lays their pixels end to end as [C,N], so that a source can degrade both alike, and
    `example` makes pictures of them again. Each grid is its rows and columns, as shares of the photo.
    """

    indices: np.ndarray
    grids: list[tuple[np.ndarray, np.ndarray]]
    size: tuple[int, int] | None = None
    window: tuple[float, float, float, float] | None = None

    @classmethod
    def whole(cls, height: int, width: int, stride: int = 1) -> "Frame":
        rows, columns = np.arange(0, height, stride), np.arange(0, width, stride)
        return cls(np.add.outer(rows * width, columns).ravel(), [(_centres(len(rows)), _centres(len(columns)))])

    def cut(self, pixels: np.ndarray) -> np.ndarray:
        return to_float(pixels.reshape(-1, pixels.shape[2]).take(self.indices, axis=0).T.copy())

    def crop(self, values: np.ndarray) -> np.ndarray:
        """The crop's part of [C,N], as a view [C,h,w]."""
        rows, columns = self.grids[0]
        return values[:, : len(rows) * len(columns)].reshape(-1, len(rows), len(columns))

    def field(self, knots: np.ndarray) -> np.ndarray:
        """[1,N]: a smooth surface through a small 2D array of values laid over the photo."""

        def weights(shares: np.ndarray, count: int) -> np.ndarray:
            # Capped, because floats that underflow are slow.
            near = np.exp(-np.square(shares[:, None] * (count - 1) - np.arange(count)).clip(max=16) * 1.5)
            return (near / near.sum(1, keepdims=True)).astype(np.float32)

        down, across = knots.shape
        knots = knots.astype(np.float32)
        parts = [weights(rows, down) @ knots @ weights(columns, across).T for rows, columns in self.grids]
        return np.concatenate([part.ravel() for part in parts])[None]

    def example(self, degraded: np.ndarray, clean: np.ndarray) -> Example:
        example = {}
        for name, small, values in (("input", "thumbnail", degraded), ("target", "thumbnail_target", clean)):
            crop = self.crop(values)
            example[name] = torch.from_numpy(crop)
            if self.size and crop.shape[1:] != self.size:
                example[name] = F.interpolate(example[name][None], self.size, mode="bilinear")[0]
            if self.window:
                side = len(self.grids[1][0])
                example[small] = torch.from_numpy(values[:, -side * side :]).view(3, side, side)
        if self.window:
            example["window"] = torch.tensor(self.window, dtype=torch.float32)
        return example


@dataclass(frozen=True)
class Framing:
    """Draws the frames that a recipe's `augment` describes, for a model with this `thumbnail`."""

    augment: Augment
    thumbnail: int = 0

    def draw(self, rng: np.random.Generator, height: int, width: int) -> Frame:
        augment = self.augment
        # Offsets into the flat photo, so that flips and turns copy no pixels.
        axes = [np.arange(height) * width, np.arange(width)]
        if augment.rotate and rng.random() < 0.5:
            axes.reverse()
        for index, flips in enumerate((augment.rotate, augment.flip)):
            kept = max(round(len(axes[index]) * (1 - augment.reframe * rng.random())), 1)
            axes[index] = axes[index][rng.integers(len(axes[index]) - kept + 1) :][:kept]
            if flips and rng.random() < 0.5:
                axes[index] = axes[index][::-1]
        scale = float(np.exp(rng.uniform(*np.log(sorted(augment.scale)))))
        # Shrinking skips pixels, which keeps the noise; enlarging is left to `Frame.example`.
        counts = [max(round(side / max(scale, 1)), 1) for side in augment.size]
        lengths = [augment.resize or round(len(axis) * min(scale, 1)) for axis in axes]
        fit = max(1, *(count / max(length, 1) for count, length in zip(counts, lengths, strict=True)))
        lengths = [max(round(length * fit), count) for count, length in zip(counts, lengths, strict=True)]
        patches = 1 if self.thumbnail else augment.patches
        steps = [_runs(rng, *each, patches) for each in zip(lengths, counts, strict=True)]
        chosen = [[axis[spread(s, n, len(axis))] for axis, s, n in zip(axes, steps, lengths, strict=True)]]
        grids = [((steps[0] + 0.5) / lengths[0], (steps[1] + 0.5) / lengths[1])]
        window = None
        if side := self.thumbnail:
            chosen.append([axis[spread(np.arange(side), side, len(axis))] for axis in axes])
            grids.append((_centres(side), _centres(side)))
            (top, left), (down, across) = (np.divide(each, lengths) for each in ([s[0] for s in steps], counts))
            window = left, top, across, down
        indices = np.concatenate([np.add.outer(rows, columns).ravel() for rows, columns in chosen])
        return Frame(indices, grids, augment.size, window)


def _centres(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count


def _runs(rng: np.random.Generator, length: int, count: int, patches: int) -> np.ndarray:
    """`count` of `length` positions, as `patches` runs in order, one from each stretch of the axis."""
    room = (np.arange(patches) + rng.random(patches)) / patches * (length - count + 1)
    positions = np.arange(count)
    return positions + room.astype(int)[positions * patches // count]
