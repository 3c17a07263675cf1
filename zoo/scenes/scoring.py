"""Drawing the views that a scene never saw, and scoring them."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from zoo.interfaces.pipeline import Shot
from zoo.media.picture import Picture
from zoo.media.reading import read_picture
from zoo.media.writing import write_picture
from zoo.naming import short_names
from zoo.ops.fidelity import psnr, ssim
from zoo.ops.pixels import to_float
from zoo.scenes.photos import check_reference, over_black
from zoo.scenes.rendering import Painter
from zoo.scenes.shots import Shots

SCORED_TRAINING_VIEWS = 10


def render_and_score(shots: Shots, painter: Painter, folder: Path, own: bool) -> dict[str, Any]:
    """Write the unseen views. With `own`, the photos are bright, and are their own references."""

    def with_reference(each: list[Shot]) -> list[Shot]:
        return [replace(shot, reference=shot.photo) if own else shot for shot in each]

    unseen, split, scores = with_reference(shots.unseen), "held-out", {}
    for shot, name in zip(unseen, short_names([shot.view.name for shot in unseen]), strict=True):
        write_picture(Picture(picture := painter.draw(shot.view)), folder / "renders" / f"{name}.png")
        if shot.reference:
            scores[name] = _score(painter, shot, picture)
    if not scores:
        scored, split = [shot for shot in with_reference(shots.training) if shot.reference], "training"
        scored = scored[:: len(scored) // SCORED_TRAINING_VIEWS + 1]
        names = short_names([shot.view.name for shot in scored])
        scores = {
            name: _score(painter, shot, painter.draw(shot.view)) for shot, name in zip(scored, names, strict=True)
        }
    means = {metric: fmean(each[metric] for each in scores.values()) for metric in ("psnr", "ssim") if scores}
    return means and means | {"split": split, "views": scores}


def _score(painter: Painter, shot: Shot, picture: np.ndarray) -> dict[str, float]:
    assert shot.reference is not None
    wanted = over_black(read_picture(shot.reference))
    check_reference(shot.reference, size := (wanted.shape[1], wanted.shape[0]), shot.view)
    drawn = to_float(picture if size == shot.view.size else painter.draw(shot.view, size))
    pair = [torch.from_numpy(each).permute(2, 0, 1)[None] for each in (drawn, wanted)]
    return {"psnr": psnr(*pair).item(), "ssim": ssim(*pair).item()}
