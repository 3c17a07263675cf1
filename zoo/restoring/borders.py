"""Telling a photo from the bars, frame or transparent surround that it sits in.

A border is flat, and ends in a straight, sudden edge. A night sky, a blown-out sky and a crushed corner are flat too,
but end in a skyline or fade away. Levels here are in 255ths.
"""

from typing import NamedTuple

import numpy as np

from zoo.ops.pixels import to_float

LUMA = 255 * np.array([0.299, 0.587, 0.114], np.float32)
SAMPLES = 160  # of each line, at most
FLAT = 0.3  # a flat line's mean departure from the border's level
RINGING = 16  # how many lines of a border JPEG and video codecs disturb
MAX_RINGING = 16  # their mean departure
ALIKE = 8  # how far the levels of opposite borders may differ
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
    """Where a flat run of lines ends. Beyond it `share` of the pixels leave its `level`, by a mean `contrast`."""

    depth: int
    level: float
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
    first = _edge(lines, first_flat)
    last = _edge(lines[::-1], last_flat) if first or last_flat else None  # one that is all ringing needs a partner
    if first and last and abs(first.level - last.level) <= ALIKE:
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
    """How many of the first lines have one flat level. It reads no more of them than it must."""
    outermost = _levels(lines[:1])
    level, start, count = _median(outermost), 1, 8
    if np.abs(outermost - level).mean() > FLAT:
        return 0
    while start < len(lines):
        rough = np.abs(_levels(lines[start : start + count]) - level).mean(1) > FLAT
        if rough.any():
            return start + int(rough.argmax())
        start, count = start + count, 8 * count
    return len(lines)


def _edge(lines: np.ndarray, flat: int) -> Edge | None:
    """The strongest straight, sudden edge that ends the first `flat` lines, perhaps after some lines of ringing."""
    level = _median(_levels(lines[:1]))
    departures = np.abs(_levels(lines[flat : flat + RINGING + 8]) - level)
    means, edges = departures.mean(1).tolist(), []
    for step in range(0 if flat else 1, min(RINGING + 1, len(means) - 7)):
        # A resized border has one line that is half photo, so the photo is judged by the line after.
        ringing, contrast = max(means[:step], default=0), means[step + 1]
        sudden = ringing <= min(0.35 * contrast, MAX_RINGING) and means[step] > 0.35 * contrast
        if sudden and contrast >= max(0.6 * means[step + 7], 1.5 if flat else 6):
            share = (departures[step + 1] > max(2 * ringing, 0.5)).mean()
            edges += [Edge(flat + step, level, contrast, share, flat > 0)] if share >= 0.4 else []
    return max(edges, key=lambda edge: edge.contrast, default=None)


def _is_mirrored(edge: Edge, lines: np.ndarray) -> bool:
    """Whether `lines` begin with a like bar, whose own edge is lost in a black sky or behind subtitles."""
    if not edge.clean or edge.contrast < 4 or 2 * edge.depth + 2 >= len(lines):
        return False
    departures = np.abs(_levels(lines[: edge.depth + 2]) - edge.level)
    bar = departures[: max(edge.depth - 1, 1)]
    if bar[: max(len(bar) - RINGING, 1)].mean(1).max() <= FLAT and bar.mean(1).max() <= MAX_RINGING:
        return bool(bar.mean(1).max() <= max(FLAT, 0.3 * departures[-1].mean()))
    lettered = np.quantile(bar, 0.3, axis=1).max()
    return bool(
        bar[0].mean() <= FLAT and lettered <= MAX_RINGING and np.quantile(departures[-1], 0.3) > 3 * lettered + 1
    )


def _levels(lines: np.ndarray) -> np.ndarray:
    """[lines,samples]: luma, into which a codec's coarser colour bleeds least."""
    values = to_float(lines[:, :: -(-lines.shape[1] // SAMPLES)])
    return values @ LUMA if values.shape[2] == 3 else 255 * values[..., 0]


def _median(levels: np.ndarray) -> float:
    return float(np.sort(levels, None)[levels.size // 2])  # np.median would take longer than all the rest
