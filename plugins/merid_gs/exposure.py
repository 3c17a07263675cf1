"""One exposure and white balance for all the views of a scene."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zoo import Job, Target

POINTS = 4000
FEW = 10  # a view that sees fewer points is left as it is


def one_exposure(targets: Sequence[Target], job: Job) -> list[Target]:
    gains = view_gains(targets, torch.from_numpy(job.points).float(), [shot.seen for shot in job.shots])
    return [target.changed(gain[:, None, None].mul) for target, gain in zip(targets, gains, strict=True)]


def view_gains(targets: Sequence[Target], points: Tensor, seen: Sequence[np.ndarray]) -> Tensor:
    """RGB gains [V,3] under which the views agree on the colours of the points. Their geometric mean is 1.

    A log colour is a point's term plus a view's. Medians fit both, so it matters little if `seen`, the
    indices of the points that each view shows, is empty and a hidden point is counted.
    """
    chosen = torch.arange(len(points))[:: len(points) // POINTS + 1]
    points = points[chosen]
    if len(points) < FEW:
        return torch.ones(len(targets), 3)
    colours = (torch.stack([target.colours_at(points) for target in targets]) + 0.02).log()
    for row, indices in zip(colours, seen, strict=True):
        if len(indices):
            row[~torch.isin(chosen, torch.from_numpy(indices))] = torch.nan
    enough = colours[..., :1].isfinite().sum(1, keepdim=True) >= FEW
    offsets = torch.zeros(len(targets), 1, 3)
    for _ in range(8):
        own = (colours - offsets).nanmedian(0).values
        offsets = (colours - own).nanmedian(1, keepdim=True).values.where(enough, 0)
    return (offsets.mean(0) - offsets).exp()[:, 0]
