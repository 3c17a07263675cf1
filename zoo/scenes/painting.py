"""Pictures of Gaussians, as a view's own camera would have taken them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from zoo.interfaces.pipeline import Transform, unchanged
from zoo.interfaces.renderer import Gaussians, Renderer
from zoo.interfaces.view import View
from zoo.progress import progress_bar


@dataclass(frozen=True)
class Painter:
    """`finish` changes each picture [3,H,W]."""

    gaussians: Gaussians
    renderer: Renderer
    finish: Transform = unchanged

    @torch.no_grad()
    def draw(self, view: View, size: tuple[int, int] | None = None) -> np.ndarray:
        """8-bit [H,W,3]."""
        size = size or view.size
        camera = view.pinhole(size)
        picture = self.finish(self.renderer.render(self.gaussians, camera).colour.permute(2, 0, 1).clamp(0, 1).cpu())
        levels = (255 * view.distort(picture, camera, size)).round_().clamp_(0, 255).byte()
        return torch.stack(list(levels), 2).numpy()

    def frames(self, views: Sequence[View], size: tuple[int, int] | None = None) -> Iterator[np.ndarray]:
        with progress_bar("rendering", len(views)) as show:
            for number, view in enumerate(views):
                yield self.draw(view, size)
                show(number + 1, "")
