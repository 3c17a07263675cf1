"""Holding out whole scenes for validation."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from zoo.ops.sampling import spread

# References of one scene under other light or slightly moved correlate above this; different scenes rarely do.
SAME_SCENE = 0.85
CELLS, SAMPLES = 12, 8
# Validation takes bounded time and memory: so many photos, shrunk to this side.
VALIDATION_PHOTOS, VALIDATION_SIDE = 48, 1024


def thinned(items: list, most: int = VALIDATION_PHOTOS) -> list:
    return items[:: -(-len(items) // most) or 1]


def group_scenes(references: Sequence[Path], read: Callable[[Path], np.ndarray]) -> list[list[Path]]:
    """Group references that show the same scene. Sets such as LOL repeat scenes under unrelated names."""
    layouts = np.stack([_layout(read(path)) for path in references])
    free = np.ones(len(references), bool)
    scenes = []
    for first in range(len(references)):
        if free[first]:
            free[first] = False
            members = [first]
            for member in members:  # grows as it goes
                alike = np.flatnonzero(free & (layouts @ layouts[member] > SAME_SCENE))
                free[alike] = False
                members.extend(alike.tolist())
            scenes.append([references[index] for index in sorted(members)])
    return scenes


def hold_out(scenes: Sequence[Sequence[Path]], share: float) -> set[Path]:
    """The members of about `share` of the scenes: at least one scene, unless that would leave none."""
    count = min(max(round(share * len(scenes)), share > 0), len(scenes) - 1)
    chosen = np.random.default_rng(0).permutation(len(scenes))[:count]
    return {path for index in chosen for path in scenes[index]}


def _layout(pixels: np.ndarray) -> np.ndarray:
    """A coarse grey picture, as a unit vector of mean zero."""
    steps = np.arange(CELLS * SAMPLES)
    sample = pixels[np.ix_(*(spread(steps, len(steps), side) for side in pixels.shape[:2]))]
    cells = sample.reshape(CELLS, SAMPLES, CELLS, -1).mean((1, 3), dtype=np.float32).ravel()
    cells -= cells.mean()
    return cells / max(float(np.linalg.norm(cells)), 1e-6)
