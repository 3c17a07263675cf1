"""MERID-GS from enhanced views to Gaussians."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zoo import Budget, Gaussians, Job, Objective, Transform, ZooError
from zoo.scenes import focus

from .lighting import light
from .optimising import FIRST, Optimiser, optimise
from .pipeline import MeridGS
from .seeding import seed
from .splats import Splats
from .targets import Target, locate


def fit(settings: MeridGS, job: Job, enhance: Transform) -> tuple[Gaussians, Transform]:
    if not (settings.steps or settings.minutes):
        raise ZooError("the scene has no budget; set scene.steps or scene.minutes")
    objective, most = Objective(settings.losses, job.device), settings.gaussians
    targets, finish = light(settings, job, enhance)
    points = torch.from_numpy(job.points[:: 2 * len(job.points) // most + 1]).float()
    depth = _depth(job, targets, points)
    state = job.state or Splats.start(seed(targets, points, depth, int(FIRST * most)), settings.degree)
    splats = Splats({name: each.to(job.device, copy=True) for name, each in state.items()}, depth)
    budget = Budget(settings.steps or math.inf, 60 * (settings.minutes or math.inf))
    optimiser = Optimiser(splats, job.renderer, objective)
    with torch.enable_grad():
        return optimise(optimiser, targets, job, budget, most, 60 * settings.checkpoint_minutes), finish


def _depth(job: Job, targets: Sequence[Target], points: Tensor) -> float:
    """How far off the scene usually is, which is the unit of its Gaussians' sizes and steps."""
    seen = torch.cat([depths[inside] for _, depths, inside in (locate(each.camera, points) for each in targets)])
    if len(seen):
        return float(seen.median())
    views = [shot.view for shot in job.shots]
    places = np.array([view.position for view in views])
    return float(max(np.linalg.norm(places - focus(views, job.points), axis=1).mean(), places.std(0).max()))
