"""Telling a photo from the bars, frame or transparent surround that it sits in.

A border is flat, and ends in a straight, sudden edge. A night sky, a blown-out sky and a crushed corner are flat too,
but end in a skyline or fade away. Levels here are in 255ths.
"""

from typing import NamedTuple

import numpy as np

from zoo.ops.pixels import to_float
from zoo.ops.sampling import spread

SAMPLES = 256  # of each line
FLAT = 0.3  # a flat line's mean departure from the border's colour
RINGING = 16  # how many lines of a border JPEG and video codecs disturb
MAX_RINGING = 8  # their mean departure
LAYERS = 3  # such as bars round a frame round a keyline
MIN_SIDE, MIN_AREA = 16, 0.1  # anything less is a subject on a plain ground


class Box(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def whole(cls, pixels: np.ndarray) -> "Box":
        return cls(0, pixels.shape[0], 0, pixels.shape[1])

    def of(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[self.top : self.bottom, self.left : self.right]

    def union(self, other: "Box") -> "Box":
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Box(top, max(self.bottom, other.bottom), left, max(self.right, other.right))

    def inset(self, top: int, bottom: int, left: int, right: int) -> "Box":
        return Box(self.top + top, self.bottom - bottom, self.left + left, self.right - right)


class Edge(NamedTuple):
    """Where a flat run of lines ends. Beyond it `share` of the pixels leave its `colour`, by a mean `contrast`."""

    depth: int
    colour: np.ndarray
    contrast: float
    share: float
    clean: bool  # whether any of the run is free of ringing


def find_content(pixels: np.ndarray, alpha: np.ndarray | None = None) -> Box:
    """The box round the photo itself in `pixels` [H,W,C]."""
    box = Box.whole(pixels)
    if alpha is not None and not alpha.all():
        rows, columns = (np.flatnonzero(alpha[..., 0].any(axis)) for axis in (1, 0))
        if len(rows):
            box = Box(int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1)
        if not box.of(alpha).all():  # its outline is no box, and hidden pixels must not count as a border either
            return box
    least = MIN_AREA * box.of(pixels).size
    for _ in range(LAYERS):
        inner = box.inset(*_depths(box.of(pixels)))
        if inner == box or min(inner.bottom - inner.top, inner.right - inner.left) < MIN_SIDE:
            break
        if inner.of(pixels).size < least:
            break
        box = inner
    return box


def _depths(pixels: np.ndarray) -> tuple[int, int, int, int]:
    """Of the borders at the top, bottom, left and right."""
    if min(pixels.shape[:2]) <= MIN_SIDE:
        return 0, 0, 0, 0
    turned = pixels.swapaxes(0, 1)
    top, bottom, left, right = (_flat_depth(lines) for lines in (pixels, pixels[::-1], turned, turned[::-1]))
    if top + bottom >= len(pixels) or left + right >= len(turned):
        return 0, 0, 0, 0
    # Each edge is judged only along the stretch between the other two borders.
    rows, columns = pixels[:, left : len(turned) - right], turned[:, top : len(pixels) - bottom]
    return (*_opposite_depths(rows, top, bottom), *_opposite_depths(columns, left, right))


def _opposite_depths(lines: np.ndarray, first_flat: int, last_flat: int) -> tuple[int, int]:
    first, last = _edge(lines, first_flat), _edge(lines[::-1], last_flat)
    if first and last and np.abs(first.colour - last.colour).max() <= MAX_RINGING:
        return first.depth, last.depth
    if first and _is_mirrored(first, lines[::-1]):
        return first.depth, first.depth
    if last and _is_mirrored(last, lines):
        return last.depth, last.depth

    def alone(edge: Edge | None) -> int:
        """With none opposite, it must be unlike a horizon under an empty sky."""
        sure = edge and edge.clean and edge.share >= 0.8 and edge.contrast >= 4 and edge.depth <= len(lines) / 4
        return edge.depth if edge and sure else 0

    return alone(first), alone(last)


def _flat_depth(lines: np.ndarray) -> int:
    """How many of the first lines are one flat colour. It reads no more of them than it must."""
    colour, start, count = np.median(_sampled(lines[:1]), (0, 1)), 0, 1
    while start < len(lines):
        rough = _departures(lines[start : start + count], colour).mean(1) > FLAT
        if rough.any():
            return start + int(rough.argmax())
        start, count = start + count, 8 * count
    return len(lines)


def _edge(lines: np.ndarray, flat: int) -> Edge | None:
    """The straight, sudden edge that ends the first `flat` lines, perhaps after some lines of ringing."""
    colour = np.median(_sampled(lines[:1]), (0, 1))
    if _departures(lines[:1], colour).mean() > MAX_RINGING:
        return None
    departures = _departures(lines[flat : flat + RINGING + 8], colour)
    means = departures.mean(1)
    for step in range(0 if flat else 1, min(RINGING + 1, len(means) - 7)):
        # A resized border has one line that is half photo, so the photo is judged by the line after.
        ringing, contrast = means[:step].max(initial=0), means[step + 1]
        if ringing > MAX_RINGING:
            break
        sudden = means[step] > 0.3 * contrast and ringing <= 0.3 * contrast and contrast >= 0.6 * means[step + 7]
        share = (departures[step + 1] > max(2 * ringing, 0.5)).mean()
        if sudden and share >= 0.4 and contrast >= (1.5 if flat else 12):
            return Edge(flat + step, colour, contrast, share, flat > 0)
    return None


def _is_mirrored(edge: Edge, lines: np.ndarray) -> bool:
    """Whether `lines` begin with a like bar, whose own edge is lost in a black sky or behind subtitles."""
    if not edge.clean or edge.contrast < 4 or 2 * edge.depth + 2 >= len(lines):
        return False
    departures = _departures(lines[: edge.depth + 2], edge.colour)
    bar = departures[: max(edge.depth - 1, 1)]
    if bar[: max(len(bar) - RINGING, 1)].mean(1).max() <= FLAT and bar.mean(1).max() <= MAX_RINGING:
        return bool(bar.mean(1).max() <= max(FLAT, 0.3 * departures[-1].mean()))
    lettered = np.quantile(bar, 0.3, axis=1).max()
    return bool(
        bar[0].mean() <= FLAT and lettered <= MAX_RINGING and np.quantile(departures[-1], 0.3) > 3 * lettered + 1
    )


def _departures(lines: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """[lines,samples]"""
    return np.abs(_sampled(lines) - colour) @ np.full(len(colour), 1 / len(colour), np.float32)


def _sampled(lines: np.ndarray) -> np.ndarray:
    count = min(SAMPLES, lines.shape[1])
    return 255 * to_float(lines[:, spread(np.arange(count), count, lines.shape[1])])
