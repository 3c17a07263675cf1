"""The first Gaussians of a scene."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional as F

from zoo import SH_C0, Gaussians

from .targets import FEW_SEEN, Target, colours_at, colours_in, locate, spread, unproject

VIEWS = 32  # at most, that lend their colours and pixels
REACH = 1.6  # how far the backdrop goes, where a picture spans -1 to 1
BACKDROP_CELLS = 16


def seed(targets: Sequence[Target], points: Tensor, depth: float, extra: int) -> Gaussians:
    """One at each point, and up to `extra` more: behind pixels, since plain walls give no points, and a backdrop.

    `depth` is where those go in a view that sees no points.
    """
    lenders, chance = spread(targets, VIEWS), torch.Generator().manual_seed(0)
    backdrop = _backdrop(targets, points, depth, extra // 4)
    colours = torch.stack([colours_at(target, points) for target in lenders]).nanmedian(0).values.nan_to_num(0.5)
    parts = [(points, colours)]
    for target in lenders:
        places = 2 * torch.rand((extra - len(backdrop.means)) // len(lenders), 2, generator=chance) - 1
        parts.append(
            (unproject(target.camera, places, _depths(target, points, places, depth)), colours_in(target, places))
        )
    means, colours = (torch.cat(each) for each in zip(*parts, strict=True))
    gaps = torch.from_numpy(KDTree(means).query(means, [2, 3, 4])[0]).float().square().mean(1).sqrt()
    seeds = _blobs(means, gaps.clamp(1e-4 * depth, 0.1 * depth), colours, opacity=0.2)
    return Gaussians(*(torch.cat(each) for each in zip(seeds, backdrop, strict=True)))


def _backdrop(targets: Sequence[Target], points: Tensor, depth: float, most: int) -> Gaussians:
    """The colours at the pictures' edges, carried on past them, so that new views have no black corners."""
    steps = (torch.arange(BACKDROP_CELLS) + 0.5) * 2 * REACH / BACKDROP_CELLS - REACH
    places, parts = torch.cartesian_prod(steps, steps), []
    for target in spread(targets, VIEWS // 2):
        camera = target.camera
        depths = 1.2 * _depths(target, points, places, depth)
        sizes = depths * REACH / BACKDROP_CELLS * max(camera.width, camera.height) / camera.intrinsics[0, 0]
        parts.append((unproject(camera, places, depths), 0.7 * sizes, colours_in(target, places)))
    means, sizes, colours = (torch.cat(each) for each in zip(*parts, strict=True))
    unseen = torch.stack([~locate(target.camera, means)[2] for target in targets]).all(0)
    # One that a camera is close to would fog its picture from the side.
    cameras = torch.stack([target.camera.position for target in targets])
    chosen = spread((unseen & (torch.cdist(means, cameras).amin(1) > 8 * sizes)).nonzero()[:, 0].tolist(), most)
    return _blobs(means[chosen], sizes[chosen], colours[chosen], opacity=0.8)


def _blobs(means: Tensor, sizes: Tensor, colours: Tensor, opacity: float) -> Gaussians:
    """Round Gaussians, turned at random so that they do not all split along one axis."""
    quaternions = F.normalize(torch.randn(len(means), 4, generator=torch.Generator().manual_seed(0)))
    harmonics = (colours[:, None] - 0.5) / SH_C0
    return Gaussians(means, quaternions, sizes[:, None].repeat(1, 3), torch.full([len(means)], opacity), harmonics)


def _depths(target: Target, points: Tensor, places: Tensor, fallback: float) -> Tensor:
    """The median depth of the points that the view sees nearest to each place; far from them, perhaps deeper."""
    seen, depths, inside = locate(target.camera, target.points if len(target.points) >= FEW_SEEN else points)
    if inside.sum() < 5:
        return fallback * torch.logspace(-0.25, 0.25, len(places))
    gaps, nearest = KDTree(seen[inside]).query(places, 5)
    further = 1 + 1.5 * gaps[:, 0] * np.random.default_rng(0).random(len(gaps))
    return torch.from_numpy(np.median(depths[inside].numpy()[nearest], 1) * further).float()
