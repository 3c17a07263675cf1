"""The pictures that a scene is fitted to: one exposure for all views, and the head fitted to the references."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Job, Shot, Transform, fit_head, unchanged
from zoo.scenes import check_reference, read_photo, resized, size_of

from .exposure import view_gains
from .pipeline import MeridGS
from .targets import Target, spread

log = logging.getLogger("zoo")

POOL = 4  # colours are averaged over this many pixels a side: noise would flatten the fitted head


def light(settings: MeridGS, job: Job, enhance: Transform) -> tuple[list[Target], Transform]:
    """The targets, and what to do to a picture drawn of the scene that is fitted to them."""
    shots, points = job.shots, torch.from_numpy(job.points).float()
    splatted = spread(range(len(shots)), max(round((1 - settings.adaptation) * len(shots)), 2))
    offered = [n for n, shot in enumerate(shots) if shot.reference and not (settings.adaptation and n in splatted)]
    chosen = spread(offered, settings.references if settings.head else 0)
    references = {n: _reference(shots[n], settings.pixels) for n in chosen}
    targets = [Target.of(shot.view, shot.enhanced, points[shot.seen]) for shot in shots if shot.enhanced is not None]

    if settings.enhance == "renders":
        head = _head(settings, targets, references)
        photos = ((shot, read_photo(shot.photo, settings.pixels)) for n in splatted if (shot := shots[n]).photo)
        dark = [Target.of(shot.view, photo.pixels, points[shot.seen]) for shot, photo in photos]
        return dark, lambda picture: head(enhance(picture))

    gains = view_gains(targets, points, [shot.seen for shot in shots])
    targets = _changed(targets, [gain[:, None, None].mul for gain in gains])
    targets = _changed(targets, [_head(settings, targets, references)] * len(targets))
    return [_sharper(targets[n], references.get(n) if settings.splat_references else None) for n in splatted], unchanged


def _changed(targets: Sequence[Target], changes: Sequence[Transform]) -> list[Target]:
    pairs = zip(targets, changes, strict=True)
    return [target._replace(picture=change(target.picture.float()).clamp(0, 1).half()) for target, change in pairs]


def _reference(shot: Shot, pixels: int) -> Target:
    assert shot.reference is not None and shot.enhanced is not None
    photo = read_photo(shot.reference, pixels)
    check_reference(shot.reference, photo.size, shot.view)
    return Target.of(shot.view, resized(photo.pixels, size_of(shot.enhanced)))


def _head(settings: MeridGS, targets: Sequence[Target], references: dict[int, Target]) -> Transform:
    if not (settings.head and references):
        return unchanged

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
