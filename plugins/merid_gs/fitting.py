"""MERID-GS from enhanced views to Gaussians."""

import logging
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import ZooError
from zoo.interfaces.pipeline import Change, Job, Shot
from zoo.interfaces.renderer import Gaussians
from zoo.scenes.paths import focus
from zoo.scenes.photos import read_photo, resized, same_shape, size_of
from zoo.training.adapting import fit_head
from zoo.training.procedure import Objective
from zoo.training.schedule import Budget

from .exposure import view_gains
from .optimising import Optimiser, optimise
from .pipeline import MeridGS
from .seeding import seed
from .splats import Splats
from .targets import Target, locate, spread
from .tune import T

log = logging.getLogger("zoo")

POOL = 4  # colours are averaged over this many pixels a side: noise would flatten the fitted head


def fit(settings: MeridGS, job: Job, enhance: Change) -> tuple[Gaussians, Change]:
    if not (settings.steps or settings.minutes):
        raise ZooError("the scene has no budget; set scene.steps or scene.minutes")
    objective = Objective(settings.losses, job.device)
    shots, points = job.shots, torch.from_numpy(job.points).float()
    splatted = spread(range(len(shots)), max(round((1 - settings.adaptation) * len(shots)), 2))
    offered = [n for n, shot in enumerate(shots) if shot.reference and not (settings.adaptation and n in splatted)]
    references = {
        n: _reference(shots[n], settings.pixels) for n in spread(offered, settings.references if settings.head else 0)
    }

    targets = [Target.of(shot.view, shot.enhanced, points[shot.seen]) for shot in shots if shot.enhanced is not None]
    if settings.enhance == "renders":
        head = _head(settings, targets, references)
        dark = [read_photo(shot.photo, settings.pixels).pixels for shot in shots if shot.photo]
        targets = [Target.of(shot.view, photo, points[shot.seen]) for shot, photo in zip(shots, dark, strict=True)]

        def finish(picture: Tensor) -> Tensor:
            return head(enhance(picture))
    else:
        finish, targets = (
            _unchanged,
            _changed(targets, [gain[:, None, None].mul for gain in view_gains(targets, points, [shot.seen for shot in shots]) ** T("eq", 1.0)]),
        )
        targets = _changed(targets, [_head(settings, targets, references)] * len(targets))
        if settings.splat_references:
            targets = [_sharper(target, references.get(n)) for n, target in enumerate(targets)]
    targets = [targets[n] for n in splatted] + [targets[n] for n in references] * T("rep", 0)

    points = points[:: 2 * len(points) // settings.gaussians + 1]
    depth = _depth(job, targets, points)
    state = job.state or Splats.start(
        seed(targets, points, depth, int(settings.gaussians * T("extra", 0.15))), settings.degree
    )
    splats = Splats({name: each.to(job.device, copy=True) for name, each in state.items()}, depth)
    budget = Budget(settings.steps or math.inf, 60 * (settings.minutes or math.inf))
    optimiser = Optimiser(splats, job.renderer, objective)
    with torch.enable_grad():
        return optimise(optimiser, targets, job, budget, settings.gaussians, 60 * settings.checkpoint_minutes), finish


def _unchanged(picture: Tensor) -> Tensor:
    return picture


def _changed(targets: Sequence[Target], changes: Sequence[Change]) -> list[Target]:
    pairs = zip(targets, changes, strict=True)
    return [target._replace(picture=change(target.picture.float()).clamp(0, 1).half()) for target, change in pairs]


def _reference(shot: Shot, pixels: int) -> Target:
    assert shot.reference is not None and shot.enhanced is not None
    photo = read_photo(shot.reference, pixels)
    if not same_shape(photo.size, shot.view.size):
        raise ZooError(f"{shot.reference} is not the shape of {shot.photo}; a reference shows the same view")
    return Target.of(shot.view, resized(photo.pixels, size_of(shot.enhanced)))


def _head(settings: MeridGS, targets: Sequence[Target], references: dict[int, Target]) -> Change:
    if not (settings.head and references):
        return _unchanged

    def colours(chosen: Sequence[Target]) -> Tensor:
        return torch.cat([F.avg_pool2d(each.picture.float(), POOL, ceil_mode=True).flatten(1).T for each in chosen])

    log.info("fitting the head to %d references", len(references))
    outputs, wanted = colours([targets[n] for n in references]), colours(list(references.values()))
    head = fit_head(settings.head, outputs, wanted, settings.head_steps).requires_grad_(False)
    return lambda picture: head(picture[None], {"image": picture[None]})[0][0]


def _sharper(target: Target, reference: Target | None) -> Target:
    """The reference, which has less noise, if it lines up with the view better than it does when shifted."""
    if reference is None:
        return target
    ours, theirs = (each.picture.float().mean(0) for each in (target, reference))
    shifts = (0, 0), (0, 2), (2, 0), (0, -2), (-2, 0)
    errors = [(ours - theirs.roll(shift, (0, 1)))[2:-2, 2:-2].square().sum() for shift in shifts]
    return target._replace(picture=reference.picture) if np.argmin(errors) == 0 else target


def _depth(job: Job, targets: Sequence[Target], points: Tensor) -> float:
    """How far off the scene usually is, which is the unit of its Gaussians' sizes and steps."""
    seen = torch.cat([depths[inside] for _, depths, inside in (locate(each.camera, points) for each in targets)])
    if len(seen):
        return float(seen.median())
    views = [shot.view for shot in job.shots]
    places = np.array([view.position for view in views])
    return float(max(np.linalg.norm(places - focus(views, job.points), axis=1).mean(), places.std(0).max()))
