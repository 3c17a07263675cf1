"""Where a scene is known to be empty. Gaussians there are fog, which explains one photo and spoils new views."""

from collections.abc import Sequence

import torch
from torch import Tensor

from zoo import Gaussians, Target

from ..common.spacing import evenly_spaced

FEW_SEEN = 20  # points, under which they say little of a view
VIEWS = 64
CELLS = 24
BEFORE = 0.8  # the share of the way to a point that a view saw, up to which nothing can be
NEAR = 0.4  # and, anywhere in the picture, of the way to the nearest of them


class FreeSpace:
    def __init__(self, targets: Sequence[Target]) -> None:
        self.views = []
        for target in evenly_spaced([target for target in targets if len(target.points) >= FEW_SEEN], VIEWS):
            places, depths, inside = target.camera.project(target.points)
            nearest = torch.zeros(CELLS**2).scatter_reduce(
                0, _cells(places[inside]), depths[inside], "amin", include_self=False
            )
            self.views.append((target.camera, BEFORE * nearest, NEAR * depths.quantile(0.03)))

    @torch.no_grad()
    def holds(self, gaussians: Gaussians) -> Tensor:
        """[N]. It takes two views to say that a Gaussian hides a point, since a point may be wrong."""
        means = gaussians.means.cpu()
        votes = torch.zeros(len(means))
        for camera, limits, near in self.views:
            places, depths, inside = camera.project(means)
            votes += inside & (depths < limits[_cells(places)])
            votes += 2 * (inside & (depths < near))
        return (votes >= 2).to(gaussians.means.device)


def _cells(places: Tensor) -> Tensor:
    columns, rows = ((places + 1) * CELLS / 2).clamp(0, CELLS - 1).long().unbind(1)
    return rows * CELLS + columns
