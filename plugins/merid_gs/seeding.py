"""The first Gaussians of a scene."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional as F

from zoo.interfaces.renderer import FLAT_HARMONIC, Gaussians

from .exposure import colours_at
from .targets import Target, locate, spread, unproject
from .tune import T

VIEWS = 32  # at most, that lend their colours and pixels


def seed(targets: Sequence[Target], points: Tensor, depth: float, extra: int) -> Gaussians:
    """One at each point, and about `extra` more behind pixels, since plain walls give no points.

    `depth` is where those go in a view that sees no points.
    """
    targets = spread(targets, VIEWS)
    colours = torch.stack([colours_at(target, points) for target in targets]).nanmedian(0).values.nan_to_num(0.5)
    parts = [(points, colours)]
    chance = torch.Generator().manual_seed(0)
    for target in targets if extra else ():
        places = 2 * torch.rand(-(-extra // len(targets)), 2, generator=chance) - 1
        behind = unproject(target.camera, places, _depths(target, points, places, depth))
        parts.append((behind, colours_at(target, behind).nan_to_num(0.5)))
    means, colours = (torch.cat(each) for each in zip(*parts, strict=True))
    gaps = torch.from_numpy(KDTree(means).query(means, [2, 3, 4])[0]).float().square().mean(1).sqrt()
    return blobs(means, gaps.clamp(1e-4 * depth, 0.1 * depth), colours, opacity=T("op0", 0.2))


def blobs(means: Tensor, sizes: Tensor, colours: Tensor, opacity: float) -> Gaussians:
    """Round Gaussians, turned at random so that they do not all split along one axis."""
    quaternions = F.normalize(torch.randn(len(means), 4, generator=torch.Generator().manual_seed(0)))
    harmonics = (colours[:, None] - 0.5) / FLAT_HARMONIC
    return Gaussians(means, quaternions, sizes[:, None].repeat(1, 3), torch.full([len(means)], opacity), harmonics)


def _depths(target: Target, points: Tensor, places: Tensor, fallback: float) -> Tensor:
    """The median depth of the points that the view sees nearest to each place."""
    seen, depths, inside = locate(target.camera, points)
    if inside.sum() < 5:
        return fallback * torch.logspace(-0.25, 0.25, len(places))
    nearest = KDTree(seen[inside]).query(places, 5)[1]
    return torch.from_numpy(np.median(depths[inside].numpy()[nearest], 1))
