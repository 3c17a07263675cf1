"""The pictures that methods are scored on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoo.data.folders import check_same_size
from zoo.data.pairing import Pair, match_all, pictures
from zoo.media.reading import read_picture
from zoo.ops.pixels import from_float, to_float


class Entry(NamedTuple):
    name: str
    input: Path
    reference: Path | None


@dataclass(frozen=True)
class PictureSet:
    """`border` is the margin, in pixels, that its references may have around what its inputs show."""

    entries: list[Entry]
    benchmark: str | None = None
    border: int = 0

    def read(self, entry: Entry) -> tuple[np.ndarray, Any]:
        """The input at its own depth, and the reference in 8 bits or None."""
        source = read_picture(entry.input).rgb()
        if entry.reference is None:
            return source, None
        target, border = read_picture(entry.reference).rgb(), self.border
        if border and target.shape[:2] == (source.shape[0] + 2 * border, source.shape[1] + 2 * border):
            target = target[border:-border, border:-border]
        check_same_size(Pair(entry.input, entry.reference), source, target)
        return source, eight_bit(target)


def from_folders(inputs: Path, targets: Path | None) -> PictureSet:
    """Two folders, or two files. Every input needs a reference if there are any."""
    pairs: Any
    if targets and targets != inputs:
        pairs = match_all(inputs, targets)
    else:
        pairs = [(path, targets and path) for path in ([inputs] if inputs.is_file() else pictures(inputs))]
    folder = inputs.parent if inputs.is_file() else inputs
    return PictureSet([Entry(path.relative_to(folder).as_posix(), path, reference) for path, reference in pairs])


def eight_bit(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype == np.uint8 else from_float(to_float(pixels), np.uint8)
