"""What references teach: the colours that the enhanced views should have."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zoo import Prior, Slot, Target, Transform, fit_head

log = logging.getLogger("zoo")

POOL = 4  # colours are averaged over this many pixels a side: noise would flatten the fitted head


def fitted_head(slot: Slot[Prior], views: Sequence[Target], references: Sequence[Target], steps: int) -> Transform:
    """A head that takes the colours of the views to those of their references."""
    log.info("fitting the head to %d references", len(references))
    head = fit_head(slot, _colours(views), _colours(references), steps).requires_grad_(False)
    return lambda picture: head(picture[None], {"image": picture[None]})[0][0]


def _colours(targets: Sequence[Target]) -> Tensor:
    """[P,3]."""
    pooled = [target.downscaled(POOL) for target in targets]
    return torch.cat([target.picture[:, target.subject].T for target in pooled]).float()


def lines_up(reference: Target, view: Target) -> bool:
    """Whether the reference matches the view better than it does when shifted."""
    ours, theirs = (target.picture.float().mean(0) for target in (view, reference))
    shifts = (0, 0), (0, 2), (2, 0), (0, -2), (-2, 0)
    errors = [((ours - theirs.roll(shift, (0, 1))) * view.valid)[2:-2, 2:-2].square().sum() for shift in shifts]
    return bool(np.argmin(errors) == 0)
