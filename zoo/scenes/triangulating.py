"""Points from the matches between photos whose poses are known."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from zoo.interfaces.view import View
from zoo.scenes.poses import Poses
from zoo.scenes.posing import Matches

TOLERANCE = 0.005  # radians by which a ray may miss its point: three pixels at the usual training size
PARALLAX = np.radians(1.5)  # the least angle between a point's rays, under which its depth is a guess


def triangulate(views: Sequence[View], matches: Matches, masks: Sequence[Tensor | None]) -> Poses:
    """The views, with the points that at least three of them agree on. There may be none."""
    rays = [view.rays(places) for view, places in zip(views, matches.keypoints, strict=True)]
    for directions, places, mask in zip(rays, matches.keypoints, masks, strict=True):
        if mask is not None:
            x, y = ((places + 1) / 2 * (np.array(mask.shape[::-1]) - 1)).round().astype(int).T
            directions[~mask.numpy()[y, x]] = np.nan
    starts = np.cumsum([0, *map(len, rays)])
    links = [np.zeros((0, 2), int)]
    for (a, b), indices in matches.pairs.items():
        meeting = rays_meet(views[a], views[b], rays[a][indices[:, 0]], rays[b][indices[:, 1]])
        links.append(indices[meeting] + starts[[a, b]])
    ends = np.concatenate(links).T
    tracks = connected_components(coo_array((np.ones(ends.shape[1]), tuple(ends)), (starts[-1],) * 2), False)[1]
    long = np.bincount(tracks)[tracks] >= min(len(views), 3)
    tracks = np.unique(tracks[long], return_inverse=True)[1]
    owners = np.repeat(np.arange(len(views)), np.diff(starts))[long]
    origins = np.array([view.position for view in views])[owners]
    points, sound = _intersections(origins, np.concatenate(rays)[long], tracks)
    numbers, kept = np.cumsum(sound) - 1, sound[tracks]
    seen = {view.name: np.unique(numbers[tracks[kept & (owners == owner)]]) for owner, view in enumerate(views)}
    return Poses(list(views), points[sound], seen)


def rays_meet(a: View, b: View, rays_a: np.ndarray, rays_b: np.ndarray) -> np.ndarray:
    """Which pairs of rays [M,3] cross in front of both cameras, or at the horizon."""
    baseline = (b.position - a.position) / max(np.linalg.norm(b.position - a.position), 1e-12)
    # Rays that meet lie in one half-plane on the baseline, and the second leans back towards the first.
    across_a, across_b = np.cross(rays_a, baseline), np.cross(rays_b, baseline)
    coplanar = np.abs((across_a * rays_b).sum(1)) < TOLERANCE * np.linalg.norm(across_a, axis=1)
    return coplanar & ((across_a * across_b).sum(1) > 0) & ((rays_a - rays_b) @ baseline > -TOLERANCE)


def _intersections(origins: np.ndarray, rays: np.ndarray, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The point nearest to the rays of each track, and whether they fix it."""
    lengths = np.bincount(tracks)
    across = np.eye(3) - rays[:, :, None] * rays[:, None]
    normal, moment = np.zeros((len(lengths), 3, 3)), np.zeros((len(lengths), 3, 1))
    np.add.at(normal, tracks, across)
    np.add.at(moment, tracks, across @ origins[:, :, None])
    points = (np.linalg.pinv(normal, hermitian=True) @ moment)[:, :, 0]
    towards = points[tracks] - origins
    missing = (towards * rays).sum(1) <= np.cos(TOLERANCE) * np.linalg.norm(towards, axis=1)
    wide = np.linalg.eigvalsh(normal)[:, 0] > lengths * np.sin(PARALLAX / 2) ** 2
    return points, wide & (np.bincount(tracks, missing) == 0)
