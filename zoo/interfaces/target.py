"""A picture that Gaussians are fitted to."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.interfaces.renderer import Camera
from zoo.interfaces.view import View

Transform = Callable[[Tensor], Tensor]  # of a picture [3,H,W]
NOISE_POOL = 6  # pixels a side


class Target(NamedTuple):
    """A photo without its lens's distortion, and the pinhole camera that sees it so."""

    camera: Camera
    picture: Tensor  # [3,H,W], over black, in half precision
    valid: Tensor  # [H,W]: where the photo has pixels, and no mask hides them
    points: Tensor  # [P,3]: those that the photo is known to show
    alpha: Tensor | None = None  # [H,W], if the photo has transparency
    trusted: bool = False  # its light is the scene's own, and the views that are not trusted give way to it

    @classmethod
    def of(
        cls,
        view: View,
        photo: Tensor,
        points: Tensor | None = None,
        mask: Tensor | None = None,
        alpha: Tensor | None = None,
    ) -> "Target":
        """From an upright photo [3,h,w], with its mask and alpha [h,w]."""
        camera = view.pinhole((photo.shape[2], photo.shape[1]))
        picture, valid = view.undistort(photo.float(), camera)
        if mask is not None:
            valid = valid & (view.undistort(mask[None].float(), camera)[0][0] > 0.5)
        if alpha is not None:
            alpha = view.undistort(alpha[None].float(), camera)[0][0].clamp(0, 1).half()
        return cls(camera, picture.half(), valid, torch.zeros(0, 3) if points is None else points, alpha)

    @property
    def subject(self) -> Tensor:
        """[H,W]: the valid pixels that are not clear."""
        return self.valid if self.alpha is None else self.valid & (self.alpha > 0.5)

    def changed(self, change: Transform) -> "Target":
        return self._replace(picture=change(self.picture.float()).clamp(0, 1).half())

    def downscaled(self, factor: int) -> "Target":
        def pooled(planes: Tensor) -> Tensor:
            return F.avg_pool2d(planes.float(), factor)

        pose, intrinsics, width, height = self.camera
        camera = Camera(pose, intrinsics / torch.tensor([[factor], [factor], [1]]), width // factor, height // factor)
        alpha = None if self.alpha is None else pooled(self.alpha[None])[0].half()
        valid = pooled(self.valid[None])[0] > 0.999
        return self._replace(camera=camera, picture=pooled(self.picture).half(), valid=valid, alpha=alpha)

    def colours_in(self, places: Tensor) -> Tensor:
        """[P,3] at places [P,2], which span -1 to 1: the subject's, averaged over the noise, or NaN away from it."""
        weights = self.subject[None].float()
        smooth = F.avg_pool2d(torch.cat([self.picture * weights, weights]), NOISE_POOL, ceil_mode=True)
        sampled = F.grid_sample(smooth[None], places[None, None], padding_mode="border", align_corners=False)[0, :, 0]
        return (sampled[:3] / sampled[3]).T.clamp(min=0)

    def colours_at(self, points: Tensor) -> Tensor:
        """[P,3] where points [P,3] fall, and NaN for those that are out of the picture."""
        places, _, inside = self.camera.project(points)
        return self.colours_in(places).where(inside[:, None], torch.nan)
