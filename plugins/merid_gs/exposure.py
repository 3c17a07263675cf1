"""One exposure and white balance for all the views of a scene."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zoo import Job, Shot, Target, Transform, unchanged
from zoo.scenes import read_photo

from ..common.spacing import evenly_spaced

POINTS = 4000
FEW = 10  # a view that sees fewer points is left as it is
CELLS = 8  # a side, of the grid on which the points' spread over a picture is counted
NARROW, WIDE = 0.2, 0.35  # shares of those cells, between which the points come to speak for the whole picture
WHITE, KEY = 0.88, 0.51  # of a well-exposed capture: the level that 1% of it passes, and its mean
BRIGHTENED = 1.2
GAINS, GAMMAS = (0.8, 1.5), (0.75, 1.1)  # as far as the model's own exposure is overruled


def equalised(targets: Sequence[Target], job: Job) -> list[Target]:
    """Each with its gains. Points on one small subject follow its gloss and shade, and count for less."""
    gains = view_gains(targets, torch.from_numpy(job.points).float(), [shot.seen for shot in job.shots])
    gains **= np.interp(np.median([_coverage(target, job) for target in targets]), (NARROW, WIDE), (0, 1))
    return [target.changed(gain[:, None, None].mul) for target, gain in zip(targets, gains, strict=True)]


def _coverage(target: Target, job: Job) -> float:
    """The share of the subject's cells that have points in them."""
    points = target.points if len(target.points) else torch.from_numpy(job.points[:POINTS]).float()
    places, _, inside = target.camera.project(points)
    cells = ((places[inside] + 1) * CELLS / 2).long().unique(dim=0)
    return len(cells) / max(CELLS**2 * float(target.subject.float().mean()), 1)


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


def was_dark(shots: Sequence[Shot]) -> bool:
    """Whether the model had to brighten the photos. If not, their exposure is the photographer's."""
    ratios = [
        float(shot.enhanced.float().mean() / read_photo(shot.photo, 4096).pixels.float().mean().clamp(min=1e-4))
        for shot in evenly_spaced(shots, 3)
        if shot.photo and shot.enhanced is not None
    ]
    return bool(np.median(ratios) > BRIGHTENED)


def exposure_curve(targets: Sequence[Target]) -> Transform:
    """One tone curve for the capture, which takes its whites to WHITE and its mean to KEY, as a camera would."""
    small = [target.downscaled(max(min(target.valid.shape) // 48, 1)) for target in evenly_spaced(targets, 32)]
    colours = torch.cat([target.picture[:, target.subject] for target in small], 1).float().clamp(min=0)
    if not colours.any():
        return unchanged
    white = min(max(float(colours.amax(0).quantile(0.99)), 0.1), 0.99)
    new_white = float(np.clip(WHITE, GAINS[0] * white, GAINS[1] * white))

    def curve(levels: Tensor, gamma: float) -> Tensor:
        highlights = new_white + (levels - white) * (1 - new_white) / (1 - white)
        return highlights.where(levels > white, new_white * (levels.clamp(min=0) / white) ** gamma)

    gamma = min(np.linspace(*GAMMAS, 36).tolist(), key=lambda gamma: abs(float(curve(colours, gamma).mean()) - KEY))
    return lambda picture: curve(picture, gamma)
