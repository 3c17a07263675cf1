"""A photo's camera, and the way between its pixels and those of the pinhole that renderers draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.interfaces.renderer import Camera

if TYPE_CHECKING:
    import pycolmap

MAX_SLOPE = 2.0  # a pinhole stands in for a fisheye out to 63 degrees
KNOTS = 129  # a lens is smooth, so it is solved on a grid of this side and interpolated
# For each EXIF orientation, the matrix from stored to upright coordinates, about the centre.
TURNS = {
    1: ((1, 0), (0, 1)),
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, -1), (1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, 1), (-1, 0)),
}


@dataclass(frozen=True, eq=False)
class View:
    """name: its photo's path as the poses give it. pose: world to camera [4,4], with y down and z ahead.

    `lens` describes the photo's pixels as they are stored, and `orientation` is how EXIF turns those upright.
    """

    name: str
    pose: np.ndarray
    lens: "pycolmap.Camera"
    orientation: int = 1

    def __post_init__(self) -> None:
        rotation = self.pose[:3, :3]
        if not (np.isfinite(self.pose).all() and np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-2)):
            raise ZooError(f"the pose of {self.name} is not a rotation and a shift")

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, upright."""
        return (self.lens.height, self.lens.width) if self.orientation > 4 else (self.lens.width, self.lens.height)

    @property
    def position(self) -> np.ndarray:
        return -self.pose[:3, 3] @ self.pose[:3, :3]

    @property
    def ahead(self) -> np.ndarray:
        return self.pose[2, :3]

    @property
    def up(self) -> np.ndarray:
        return -np.array(TURNS[self.orientation][1]) @ self.pose[:2, :3]

    def pinhole(self, size: tuple[int, int] | None = None) -> Camera:
        """The camera without distortion that sees all that the photo does, were the upright photo of this size."""
        lens = self.lens
        sides = np.array(size or self.size)[:: -1 if self.orientation > 4 else 1]
        scale = sides / (lens.width, lens.height)
        focal = scale * (lens.focal_length_x, lens.focal_length_y)
        centre = scale * (lens.principal_point_x, lens.principal_point_y)
        if not lens.is_undistorted():
            slopes = self._slopes.reshape(-1, 2).clip(-MAX_SLOPE, MAX_SLOPE)
            focal *= min(1, *(1.25 * sides / (focal * np.ptp(slopes, axis=0))))
            # By whole pixels, so that the middle of the photo is not resampled.
            centre += np.ceil(-slopes.min(0) * focal - centre - 1e-3)
            sides = np.ceil(slopes.max(0) * focal + centre - 1e-3).astype(int)
        intrinsics = torch.tensor([[focal[0], 0, centre[0]], [0, focal[1], centre[1]], [0, 0, 1]], dtype=torch.float32)
        return Camera(torch.tensor(self.pose, dtype=torch.float32), intrinsics, int(sides[0]), int(sides[1]))

    def undistort(self, photo: Tensor, camera: Camera) -> tuple[Tensor, Tensor]:
        """An upright photo [C,H,W] as `camera` would see it, and which of its pixels [h,w] the photo covers."""
        focal, centre = camera.intrinsics.diagonal()[:2].numpy(), camera.intrinsics[:2, 2].numpy()
        slopes = (_knots() * (camera.width, camera.height) - centre) / focal
        rays = np.dstack([slopes, np.ones((KNOTS, KNOTS))]).reshape(-1, 3)
        places = 2 * self.lens.img_from_cam(rays).reshape(KNOTS, KNOTS, 2) / (self.lens.width, self.lens.height) - 1
        grid = _between(places @ np.transpose(TURNS[self.orientation]), _pixel_centres(camera.width, camera.height))
        return _sample(photo, grid), grid.abs().amax(2) < 1

    def distort(self, picture: Tensor, camera: Camera, size: tuple[int, int]) -> Tensor:
        """What `camera` drew [C,h,w], on the pixels of the upright photo at this size."""
        focal, centre = camera.intrinsics.diagonal()[:2].numpy(), camera.intrinsics[:2, 2].numpy()
        places = 2 * (self._slopes * focal + centre) / (camera.width, camera.height) - 1
        stored = _pixel_centres(*size) @ torch.tensor(TURNS[self.orientation], dtype=torch.float32)
        return _sample(picture, _between(places, stored))

    @cached_property
    def _slopes(self) -> np.ndarray:
        """x / z and y / z of the rays through the knots of the stored photo."""
        pixels = (_knots() * (self.lens.width, self.lens.height)).reshape(-1, 2)
        slopes = self.lens.cam_from_img(pixels)
        # Where the lens has no ray in front of the camera, any ray past the pinhole's edge will do.
        outwards = pixels - (self.lens.principal_point_x, self.lens.principal_point_y)
        lost = ~((slopes * outwards).sum(1) >= -1e-6)
        slopes[lost] = outwards[lost] / np.linalg.norm(outwards[lost], axis=1, keepdims=True) * 2 * MAX_SLOPE
        return slopes.reshape(KNOTS, KNOTS, 2)


def _knots() -> np.ndarray:
    return np.dstack(np.meshgrid(*[np.linspace(0, 1, KNOTS)] * 2))


def _pixel_centres(width: int, height: int) -> Tensor:
    """[height,width,2], where the picture spans -1 to 1."""
    return F.affine_grid(torch.eye(2, 3)[None], [1, 1, height, width], align_corners=False)[0]


def _between(knots: np.ndarray, places: Tensor) -> Tensor:
    values = torch.from_numpy(np.nan_to_num(knots, nan=9)).float().permute(2, 0, 1)
    return F.grid_sample(values[None], places[None], align_corners=True)[0].permute(1, 2, 0)


def _sample(picture: Tensor, places: Tensor) -> Tensor:
    return F.grid_sample(picture[None], places[None].to(picture), "bicubic", "border", align_corners=False)[0]
