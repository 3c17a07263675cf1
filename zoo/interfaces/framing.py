"""Which pixels of their photos the examples of a batch show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from zoo.errors import ZooError
from zoo.interfaces.slots import Count, Share
from zoo.ops.pixels import to_float
from zoo.ops.sampling import bilinear_weights, spread

Example = dict[str, Tensor]
Side = Annotated[int, Field(ge=8, le=8192)]
Scale = Annotated[float, Field(ge=0.01, le=8)]

OVERVIEW = 32  # the side of the sample that stands for a photo, for a model that takes no thumbnail
CPU = torch.device("cpu")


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


class Line(NamedTuple):
    """The n rows, or the n columns, that are taken from each photo of a batch."""

    offsets: np.ndarray  # [B,n], into the flattened photo, so that flips and turns copy no pixels
    shares: np.ndarray  # [B,n]: where the result's pixels lie, from 0 to 1 across the photo as it is framed
    zoom: np.ndarray  # [B,1]: the enlargement; only the first n / zoom offsets then count


@dataclass(frozen=True)
class Grid:
    """A grid of h by w pixels in each photo of a batch."""

    rows: Line
    columns: Line
    device: torch.device

    @property
    def y(self) -> Tensor:
        """[B,1,h,1], from 0 at the top of the photo to 1 at its bottom."""
        return _moved(self.rows.shares, self.device)[:, None, :, None]

    @property
    def x(self) -> Tensor:
        """[B,1,1,w], from 0 at its left to 1 at its right."""
        return _moved(self.columns.shares, self.device)[:, None, None, :]

    def cut(self, photos: Sequence[np.ndarray]) -> Tensor:
        """From a photo [H,W,C] to an example, to floats [B,C,h,w] in [0, 1] on the device."""
        picked = [
            to_float(photo.reshape(-1, photo.shape[2]).take(rows[:, None] + columns, axis=0).transpose(2, 0, 1).copy())
            for photo, rows, columns in zip(photos, self.rows.offsets, self.columns.offsets, strict=True)
        ]
        images = _moved(np.stack(picked), self.device)
        if (self.rows.zoom > 1).any():
            images = self._enlarging(self.rows) @ images
        if (self.columns.zoom > 1).any():
            images = images @ self._enlarging(self.columns).mT
        return images

    def _enlarging(self, line: Line) -> Tensor:
        """[B,1,n,n]."""
        count = line.offsets.shape[1]
        shares = _moved(_centres(count) / line.zoom, self.device)
        return bilinear_weights(shares, torch.arange(count, device=self.device))[:, None]


@dataclass(frozen=True)
class Frames:
    """`crop` is what a model is given, and `overview` is spread over the whole photo.

    For a model that takes a thumbnail, that is the overview, and `window` [B,4] says where the crop lies in it.
    """

    crop: Grid
    overview: Grid
    window: Tensor | None = None

    @classmethod
    def whole(cls, photo: np.ndarray, longest: int) -> "Frames":
        """All of one photo, skipping pixels until no side is past `longest`."""
        height, width = photo.shape[:2]
        stride, axes = -(-max(height, width) // longest), _axes(np.array([[height, width]]))
        rows, columns = (axis.evenly(-(-side // stride)) for axis, side in zip(axes, (height, width), strict=True))
        return cls(Grid(rows, columns, CPU), Grid(axes[0].evenly(OVERVIEW), axes[1].evenly(OVERVIEW), CPU))

    def batch(self, crops: Sequence[Tensor], overviews: Sequence[Tensor] = ()) -> Example:
        """Name the degraded and the good crops, and with a window their overviews."""
        batch = dict(zip(("input", "target"), crops, strict=True))
        if self.window is not None:
            batch |= dict(zip(("thumbnail", "thumbnail_target", "window"), (*overviews, self.window), strict=True))
        return batch


@dataclass(frozen=True)
class Framing:
    """Draws the frames that a recipe's `augment` describes, for a model with this `thumbnail`, on `device`."""

    augment: Augment
    thumbnail: int = 0
    device: torch.device = CPU

    def __post_init__(self) -> None:
        if self.thumbnail and (self.augment.patches > 1 or self.augment.mixup):
            raise ZooError(
                "this model reads one window of one photo's thumbnail, which a mosaic or a blend does not have; "
                "set augment.patches=1 and augment.mixup=0"
            )

    def draw(self, rng: np.random.Generator, photos: Sequence[np.ndarray]) -> Frames:
        """A frame in each of the photos [H,W,C]."""
        augment = self.augment
        down, across = _axes(np.array([photo.shape[:2] for photo in photos]))
        if augment.rotate:
            turned = rng.random(down.length.shape) < 0.5
            down, across = down.swapped(across, turned), across.swapped(down, turned)
        down = down.reframed(rng, augment.reframe, flip=augment.rotate)
        across = across.reframed(rng, augment.reframe, flip=augment.flip)

        counts, lengths = self._scaled(rng, np.hstack([down.length, across.length]))
        rows, top = down.crop(rng, augment.size[0], counts[:, :1], lengths[:, :1], augment.patches)
        columns, left = across.crop(rng, augment.size[1], counts[:, 1:], lengths[:, 1:], augment.patches)
        window = _moved(np.hstack([left, top, (counts / lengths)[:, ::-1]]), self.device) if self.thumbnail else None

        side = self.thumbnail or OVERVIEW
        overview = Grid(down.evenly(side), across.evenly(side), self.device)
        return Frames(Grid(rows, columns, self.device), overview, window)

    def _scaled(self, rng: np.random.Generator, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many pixels a crop takes, and out of how many, along each of the photos' `sides` [B,2].

        Shrinking skips pixels, which keeps the noise. Enlarging takes fewer, and is left to `Grid.cut`.
        """
        augment = self.augment
        scale = np.exp(rng.uniform(np.log(min(augment.scale)), np.log(max(augment.scale)), (len(sides), 1)))
        counts = np.round(augment.size / scale.clip(min=1)).clip(min=1)
        lengths = np.full(sides.shape, augment.resize) if augment.resize else np.round(sides * scale.clip(max=1))
        too_small = (counts / lengths.clip(min=1)).max(1, keepdims=True).clip(min=1)
        return counts.astype(int), np.maximum(np.round(lengths * too_small), counts).astype(int)


class _Axis(NamedTuple):
    """`length` pixels of each flattened photo, from `first` and `stride` apart. Each is [B,1]."""

    first: np.ndarray
    stride: np.ndarray
    length: np.ndarray

    def swapped(self, other: "_Axis", where: np.ndarray) -> "_Axis":
        return _Axis(*np.where(where, other, self))

    def reframed(self, rng: np.random.Generator, most: float, flip: bool) -> "_Axis":
        """Up to the share `most` is cut away; with `flip`, half of the photos run backwards."""
        length = np.round(self.length * (1 - most * rng.random(self.length.shape))).astype(int).clip(min=1)
        first = self.first + self.stride * rng.integers(self.length - length + 1)
        forwards = _Axis(first, self.stride, length)
        backwards = _Axis(first + self.stride * (length - 1), -self.stride, length)
        return forwards.swapped(backwards, flip & (rng.random(length.shape) < 0.5))

    def evenly(self, count: int) -> Line:
        offsets = self.first + self.stride * spread(np.arange(count), count, self.length)
        return Line(offsets, np.broadcast_to(_centres(count), offsets.shape), np.ones(self.length.shape))

    def crop(
        self, rng: np.random.Generator, size: int, count: np.ndarray, scaled: np.ndarray, patches: int
    ) -> tuple[Line, np.ndarray]:
        """`count` of the `scaled` pixels that the axis is shrunk to, as `size`; and the share at which they start.

        They are `patches` runs in order, one from each stretch of the axis.
        """
        places = (np.arange(patches) + rng.random((len(count), patches))) / patches
        skipped = (places * (scaled - count + 1)).astype(int)
        taken = np.minimum(np.arange(size), count - 1)
        steps = taken + np.take_along_axis(skipped, taken * patches // count, 1)
        shares = (_centres(size) * count + skipped[:, np.arange(size) * patches // size]) / scaled
        offsets = self.first + self.stride * spread(steps, scaled, self.length)
        return Line(offsets, shares, size / count), skipped[:, :1] / scaled


def _axes(shapes: np.ndarray) -> tuple[_Axis, _Axis]:
    heights, widths = np.hsplit(shapes, 2)
    return _Axis(np.zeros_like(widths), widths, heights), _Axis(np.zeros_like(widths), np.ones_like(widths), widths)


def _centres(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count


def _moved(values: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(np.require(values, np.float32, ["C", "W"])).to(device, non_blocking=True)
