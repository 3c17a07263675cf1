"""Drawing the views that a scene never saw, and scoring them."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch.nn import functional as F

from zoo.interfaces.pipeline import Shot
from zoo.media.picture import Picture
from zoo.media.reading import read_picture
from zoo.media.writing import write_picture
from zoo.naming import short_names
from zoo.ops.fidelity import psnr, ssim_terms
from zoo.ops.pixels import to_float
from zoo.scenes.painting import Painter
from zoo.scenes.photos import check_reference, over_black
from zoo.scenes.shots import Shots

SCORED_TRAINING_VIEWS = 10


def render_and_score(shots: Shots, painter: Painter, folder: Path, own: bool) -> dict[str, Any]:
    """Write the unseen views. With `own`, the photos are bright, and are their own references."""

    def with_reference(group: list[Shot]) -> list[Shot]:
        return [replace(shot, reference=shot.photo) if own else shot for shot in group]

    unseen, split, scores = with_reference(shots.unseen), "held-out", {}
    for shot, name in zip(unseen, short_names([shot.view.name for shot in unseen]), strict=True):
        write_picture(Picture(picture := painter.draw(shot.view)), folder / "renders" / f"{name}.png")
        if _can_be_scored(shot):
            scores[name] = _score(painter, shot, picture)
    if not scores:
        scored, split = [shot for shot in with_reference(shots.training) if _can_be_scored(shot)], "training"
        scored = scored[:: len(scored) // SCORED_TRAINING_VIEWS + 1]
        names = short_names([shot.view.name for shot in scored])
        scores = {
            name: _score(painter, shot, painter.draw(shot.view)) for shot, name in zip(scored, names, strict=True)
        }
    means = {metric: fmean(view[metric] for view in scores.values()) for metric in ("psnr", "ssim") if scores}
    return means and means | {"split": split, "views": scores}


def _can_be_scored(shot: Shot) -> bool:
    return shot.reference is not None and (shot.mask is None or bool(shot.mask.any()))


def _score(painter: Painter, shot: Shot, picture: np.ndarray) -> dict[str, float]:
    """Over the pixels that no mask hides."""
    assert shot.reference is not None
    wanted = over_black(read_picture(shot.reference))
    check_reference(shot.reference, size := (wanted.shape[1], wanted.shape[0]), shot.view)
    drawn = to_float(picture if size == shot.view.size else painter.draw(shot.view, size))
    ours, theirs = (torch.from_numpy(pixels).permute(2, 0, 1)[None] for pixels in (drawn, wanted))
    counted = torch.ones(ours.shape[2:], dtype=torch.bool)
    if shot.mask is not None:
        counted = F.interpolate(shot.mask[None, None].byte(), counted.shape, mode="nearest-exact")[0, 0] > 0
        theirs = theirs.where(counted, ours)
    luminance, structure = ssim_terms(ours, theirs)
    top, left = ((whole - part) // 2 for whole, part in zip(counted.shape, structure.shape[2:], strict=True))
    centres = counted[top : top + structure.shape[2], left : left + structure.shape[3]]
    decibels = psnr(ours, theirs) + 10 * counted.float().mean().log10()
    similarity = (luminance * structure.relu() * centres).mean() / centres.float().mean().clamp(min=1e-9)
    return {"psnr": decibels.item(), "ssim": similarity.item()}
