"""Telling a dark photo from a hazy or a fine one, cheaply and with NumPy alone.

A small classifier of its own decides, so the answer is the same whichever model then restores the photo.
`benchmarks/fit_diagnosis.py` fits it, and `benchmarks/diagnosis.py` scores it.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from zoo.media.picture import Picture
from zoo.ops.pixels import to_float
from zoo.ops.sampling import spread
from zoo.restoring.borders import find_content

Condition = Literal["dark", "hazy", "fine"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)
WEIGHTS = Path(__file__).with_suffix(".npz")
CELLS = 8  # a sample is 8x8 cells of 8x8 pixels
SIDE = CELLS * CELLS
RANKS = (np.array([0.001, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.995]) * SIDE**2).astype(int)


def diagnose(pictures: Sequence[Picture]) -> dict[Condition, float]:
    """The probability of each condition, for one photo or over the frames of a clip."""
    samples = (features(_sample(picture)) for picture in pictures)
    scores = np.stack([logits(weights, *sample) for sample in samples for weights in _ensemble()])
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return dict(zip(CONDITIONS, (odds / odds.sum(1, keepdims=True)).mean(0).tolist(), strict=True))


def _sample(picture: Picture) -> np.ndarray:
    """Evenly spread pixels [3,SIDE,SIDE], from inside the borders and from what is not transparent."""
    box = find_content(picture.pixels, picture.alpha)
    pixels = box.of(picture.pixels)
    places = np.ix_(*(spread(np.arange(SIDE), SIDE, length) for length in pixels.shape[:2]))
    sample = pixels[places]
    if picture.alpha is not None and len(seen := sample[box.of(picture.alpha)[places][..., 0] > 0]):
        sample = seen[spread(np.arange(SIDE**2), SIDE**2, len(seen))].reshape(sample.shape)
    return np.broadcast_to(to_float(sample).clip(0, 1).transpose(2, 0, 1), (3, SIDE, SIDE))


def features(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of float sRGB [3,SIDE,SIDE]: the statistics of each cell [64,14], and the quantiles of the whole [42]."""
    cells = sample.reshape(3, CELLS, CELLS, CELLS, CELLS).transpose(0, 2, 4, 1, 3).reshape(3, SIDE, SIDE)
    dark_channel, value, grey = cells.min(0), cells.max(0), cells.mean(0)
    levels = np.stack([dark_channel.min(0), dark_channel.mean(0), value.max(0), value.mean(0)])
    contrast = np.stack([grey.std(0), np.abs(np.diff(grey, axis=0)).mean(0)])
    red, green, blue = cells.mean(1)
    row, column = (np.indices((CELLS, CELLS)).reshape(2, -1) - 3.5) / 2
    local = [*(4 * levels - 2), *_log(levels[[0, 3]]), *_log(2 * contrast), 8 * (red - green), 8 * (blue - green)]
    local += [_log(levels[3] - levels[1]), 2 * (levels[2] - levels[0]), row, np.abs(column)]
    quantiles = np.sort(np.stack([dark_channel, value]).reshape(2, -1))[:, RANKS].ravel()
    overall = [*(4 * quantiles - 2), *_log(quantiles), 4 * grey.mean() - 2, 10 * grey.std() - 2]
    return np.stack(local, 1).astype(np.float32), np.array(overall, np.float32)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(values + 0.02) + 1.5


def logits(weights: Mapping[str, Any], local: Any, overall: Any, arrays: Any = np) -> Any:
    """A perceptron on each cell, pooled, then another on the whole. `arrays` is NumPy, or torch while fitting."""

    def layer(name: str, inputs: Any) -> Any:
        return inputs @ weights[name][1:] + weights[name][0]

    cells = layer("cell_2", layer("cell_1", local).clip(0)).clip(0)
    pooled = arrays.concatenate([cells.mean(-2), arrays.amax(cells, -2) / 4, overall], -1)
    return layer("output", layer("whole", pooled).clip(0))


@cache
def _ensemble() -> list[dict[str, np.ndarray]]:
    with np.load(WEIGHTS) as file:
        return [dict(zip(file, layers, strict=True)) for layers in zip(*file.values(), strict=True)]
