"""One exposure and white balance for all the views of a scene."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from .targets import Target, locate

POINTS = 4000
FEW = 10  # a view that sees fewer points is left as it is


def view_gains(targets: Sequence[Target], points: Tensor) -> Tensor:
    """RGB gains [V,3] under which the views agree on the colours of the points. Their geometric mean is 1.

    A log colour is a point's term plus a view's. Medians fit both, and pass over the views that hide a point.
    """
    points = points[:: len(points) // POINTS + 1]
    if len(points) < FEW:
        return torch.ones(len(targets), 3)
    colours = (torch.stack([colours_at(target, points) for target in targets]) + 0.02).log()
    seen = colours[..., :1].isfinite().sum(1, keepdim=True) >= FEW
    offsets = torch.zeros(len(targets), 1, 3)
    for _ in range(8):
        own = (colours - offsets).nanmedian(0).values
        offsets = (colours - own).nanmedian(1, keepdim=True).values.where(seen, 0)
    return (offsets.mean(0) - offsets).exp()[:, 0]


def colours_at(target: Target, points: Tensor) -> Tensor:
    """[P,3], averaged over the noise, and NaN for the points that are out of the picture."""
    places, _, inside = locate(target.camera, points)
    smooth = F.adaptive_avg_pool2d(target.picture.float(), [-(-side // 6) for side in target.picture.shape[1:]])
    colours = F.grid_sample(smooth[None], places[None, None], padding_mode="border", align_corners=False)[0, :, 0].T
    return colours.clamp(min=0).where(inside[:, None], torch.nan)
