"""The first Gaussians of a scene."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional as F

from zoo import SH_C0, Gaussians, Job, Target, ZooError
from zoo.scenes import focus

from ..common.spacing import evenly_spaced
from .free_space import FEW_SEEN

VIEWS = 32  # at most, that lend their colours and pixels
REACH = 1.6  # how far the backdrop goes, where a picture spans -1 to 1
BACKDROP_CELLS = 16
# How many times as deep a seed may go, for each half picture that it lies from the points: where they fill the
# picture, and where they are all on one small subject, whose background would be fog at the subject's depth.
RECEDING = 1, 5
FAR = 0.3  # from every point, where a picture spans -1 to 1
SIZE, OPACITY = 0.7, 0.3  # of a seed; its size is a share of the gap to its neighbours
HULL_DEPTHS = 48  # tried along a ray, to find where it is inside every silhouette


def usual_depth(job: Job, targets: Sequence[Target], points: Tensor) -> float:
    """How far off the scene usually is, which is the unit of its Gaussians' sizes and steps."""
    seen = torch.cat([depths[inside] for _, depths, inside in (target.camera.project(points) for target in targets)])
    if len(seen):
        return float(seen.median())
    views = [shot.view for shot in job.shots]
    places = np.array([view.position for view in views])
    return float(max(np.linalg.norm(places - focus(views, job.points), axis=1).mean(), places.std(0).max()))


def seed(targets: Sequence[Target], points: Tensor, depth: float, extra: int) -> Gaussians:
    """One at each point, and up to `extra` more: behind pixels, since plain walls give no points, and a backdrop.

    `depth` is where those go in a view that sees no points.
    """
    lenders, generator = evenly_spaced(targets, VIEWS), torch.Generator().manual_seed(0)
    cut_out = [target for target in lenders if target.alpha is not None]
    backdrop = _backdrop(targets, points, depth, 0 if cut_out else extra // 4)
    colours = torch.stack([target.colours_at(points) for target in lenders]).nanmedian(0).values
    parts = [(points, colours)]
    for target in lenders:
        places = _random_places(target.subject, (extra - len(backdrop.means)) // len(lenders) or 1, generator)
        if cut_out:
            depths = _hull_depths(target, cut_out, places, depth, generator)
        else:
            depths = _depths(target, points, places, depth)
        parts.append((target.camera.unproject(places, depths), target.colours_in(places)))
    means, colours = (torch.cat(column) for column in zip(*parts, strict=True))
    if not len(means):
        raise ZooError("the masks or the transparency hide every pixel; a mask is white where the photo counts")
    gaps = torch.from_numpy(KDTree(means).query(means, [2, 3, 4])[0]).float().square().mean(1).sqrt()
    seeds = _blobs(means, SIZE * gaps.clamp(1e-4 * depth, 0.1 * depth), colours, OPACITY)
    return Gaussians(*(torch.cat(pair) for pair in zip(seeds, backdrop, strict=True)))


def _random_places(allowed: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """[count,2] in a picture that spans -1 to 1, where `allowed` [H,W] holds; none if it never does."""
    pixels = allowed.nonzero().flip(1)
    if len(pixels):
        pixels = pixels[torch.randint(len(pixels), [count], generator=generator)]
    return 2 * (pixels + torch.rand(pixels.shape, generator=generator)) / torch.tensor(allowed.shape[::-1]) - 1


def _hull_depths(
    target: Target, cut_out: Sequence[Target], places: Tensor, depth: float, generator: torch.Generator
) -> Tensor:
    """For each place, one of the depths at which the most views show the subject. Elsewhere it would only fade."""
    depths = depth * (0.5 + torch.rand(len(places), HULL_DEPTHS, generator=generator))
    means = target.camera.unproject(places.repeat_interleave(HULL_DEPTHS, 0), depths.flatten())
    votes = torch.zeros(len(means))
    for other in evenly_spaced(cut_out, VIEWS // 2):
        subject = other.subject[None, None].float()
        votes += F.grid_sample(subject, other.camera.project(means)[0][None, None], align_corners=False)[0, 0, 0]
    return depths.gather(1, votes.view_as(depths).argmax(1, keepdim=True))[:, 0]


def _backdrop(targets: Sequence[Target], points: Tensor, depth: float, most: int) -> Gaussians:
    """The colours at the pictures' edges, carried on past them, so that new views have no black corners."""
    steps = (torch.arange(BACKDROP_CELLS) + 0.5) * 2 * REACH / BACKDROP_CELLS - REACH
    places, parts = torch.cartesian_prod(steps, steps), []
    for target in evenly_spaced(targets, VIEWS // 2):
        camera = target.camera
        depths = 1.2 * _depths(target, points, places, depth)
        sizes = depths * REACH / BACKDROP_CELLS * max(camera.width, camera.height) / camera.intrinsics[0, 0]
        parts.append((camera.unproject(places, depths), 0.7 * sizes, target.colours_in(places)))
    means, sizes, colours = (torch.cat(column) for column in zip(*parts, strict=True))
    unseen = torch.stack([~target.camera.project(means)[2] for target in targets]).all(0)
    # One that a camera is close to would fog its picture from the side.
    cameras = torch.stack([target.camera.position for target in targets])
    distant = torch.cdist(means, cameras).amin(1) > 8 * sizes
    chosen = evenly_spaced((unseen & distant & colours[:, 0].isfinite()).nonzero()[:, 0].tolist(), most)
    return _blobs(means[chosen], sizes[chosen], colours[chosen], opacity=0.8)


def _blobs(means: Tensor, sizes: Tensor, colours: Tensor, opacity: float) -> Gaussians:
    """Round Gaussians, turned at random so that they do not all split along one axis. Grey where no colour is known."""
    quaternions = F.normalize(torch.randn(len(means), 4, generator=torch.Generator().manual_seed(0)))
    harmonics = (colours[:, None].nan_to_num(0.5) - 0.5) / SH_C0
    return Gaussians(means, quaternions, sizes[:, None].repeat(1, 3), torch.full([len(means)], opacity), harmonics)


def _depths(target: Target, points: Tensor, places: Tensor, fallback: float) -> Tensor:
    """The median depth of the points that the view sees nearest to each place; far from them, deeper."""
    seen, depths, inside = target.camera.project(target.points if len(target.points) >= FEW_SEEN else points)
    if inside.sum() < 5:
        return fallback * torch.logspace(-0.25, 0.25, len(places))
    tree, steps = KDTree(seen[inside]), torch.linspace(-0.9, 0.9, 10)
    bare = np.mean(tree.query(torch.cartesian_prod(steps, steps))[0] > FAR)
    gaps, nearest = tree.query(places, 5)
    receding = np.interp(bare, (0.2, 0.9), RECEDING)
    further = 1 + receding * gaps[:, 0] * np.random.default_rng(0).uniform(0.5, 1, len(gaps))
    return torch.from_numpy(np.median(depths[inside].numpy()[nearest], 1) * further).float()
