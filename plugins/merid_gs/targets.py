"""The pictures that Gaussians are fitted to."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Camera, View

FEW_SEEN = 20  # points, under which they say little of a view
Item = TypeVar("Item")


class Target(NamedTuple):
    camera: Camera
    picture: Tensor  # [3,H,W], in half precision
    covered: Tensor  # [H,W]: where the photo has pixels, once it is undistorted
    points: Tensor  # [P,3]: those that the photo is known to show

    @classmethod
    def of(cls, view: View, photo: Tensor, points: Tensor | None = None) -> "Target":
        camera = view.pinhole((photo.shape[2], photo.shape[1]))
        picture, covered = view.undistort(photo.float(), camera)
        return cls(camera, picture.half(), covered, torch.zeros(0, 3) if points is None else points)

    def halved(self) -> "Target":
        pose, intrinsics, width, height = self.camera
        if min(width, height) < 32:
            return self
        camera = Camera(pose, intrinsics * torch.tensor([[0.5], [0.5], [1]]), width // 2, height // 2)
        covered = F.avg_pool2d(self.covered[None].float(), 2)[0] == 1
        return Target(camera, F.avg_pool2d(self.picture.float(), 2).half(), covered, self.points)


def locate(camera: Camera, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Where points [P,3] fall in a picture that spans -1 to 1, their depths, and whether they are in it."""
    local = points @ camera.world_to_camera[:3, :3].T + camera.world_to_camera[:3, 3]
    depths = local[:, 2]
    pixels = (local @ camera.intrinsics[:2].T) / depths.clamp(min=1e-6)[:, None]
    places = 2 * pixels / torch.tensor([camera.width, camera.height]) - 1
    return places, depths, (depths > 1e-6) & (places.abs().amax(1) < 1)


def unproject(camera: Camera, places: Tensor, depths: Tensor) -> Tensor:
    """The inverse of `locate`."""
    pose, intrinsics, width, height = camera
    pixels = F.pad((places + 1) / 2 * torch.tensor([width, height]), (0, 1), value=1)
    return (pixels @ intrinsics.inverse().T * depths[:, None] - pose[:3, 3]) @ pose[:3, :3]


def colours_in(target: Target, places: Tensor) -> Tensor:
    """[P,3] at places [P,2], averaged over the noise."""
    smooth = F.avg_pool2d(target.picture.float(), 6, ceil_mode=True)
    colours = F.grid_sample(smooth[None], places[None, None], padding_mode="border", align_corners=False)
    return colours[0, :, 0].T.clamp(min=0)


def colours_at(target: Target, points: Tensor) -> Tensor:
    """[P,3] where points fall, and NaN for those that are out of the picture."""
    places, _, inside = locate(target.camera, points)
    return colours_in(target, places).where(inside[:, None], torch.nan)


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of them, evenly spaced, with the first and the last."""
    return [items[round(index)] for index in torch.linspace(0, len(items) - 1, min(count, len(items))).tolist()]
