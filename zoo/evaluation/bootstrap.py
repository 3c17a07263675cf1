"""How sure a difference between two methods is."""

from collections.abc import Hashable, Sequence

import numpy as np

RESAMPLES, BATCH = 10_000, 100
CONFIDENCE = 0.95


def paired_interval(differences: Sequence[float], scenes: Sequence[Hashable]) -> tuple[float, float] | None:
    """The percentile bootstrap interval of the mean of picture-by-picture differences, or None for a single scene.

    Scenes are drawn whole, since ten hazes of one photo are not ten trials.
    """
    numbers = {scene: number for number, scene in enumerate(dict.fromkeys(scenes))}
    if len(numbers) < 2:
        return None
    groups = [numbers[scene] for scene in scenes]
    sums, sizes = np.bincount(groups, differences), np.bincount(groups)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=(BATCH, len(sums))) for _ in range(RESAMPLES // BATCH))
    means = np.concatenate([sums[drawn].sum(1) / sizes[drawn].sum(1) for drawn in draws])
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
