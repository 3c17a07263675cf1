"""A photo's camera, and the way between its pixels and those of the pinhole that renderers draw."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.interfaces.intrinsics import Intrinsics
from zoo.interfaces.renderer import Camera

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

    `intrinsics` describe the pixels that were posed, and `orientation` turns those upright, as in EXIF.
    """

    name: str
    pose: np.ndarray
    intrinsics: Intrinsics
    orientation: int = 1

    def __post_init__(self) -> None:
        rotation = self.pose[:3, :3]
        if not (np.isfinite(self.pose).all() and np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-2)):
            raise ZooError(f"the pose of {self.name} is not a rotation and a shift")

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, upright."""
        width, height = self.intrinsics.width, self.intrinsics.height
        return (height, width) if self.orientation > 4 else (width, height)

    @property
    def position(self) -> np.ndarray:
        return -self.pose[:3, 3] @ self.pose[:3, :3]

    @property
    def ahead(self) -> np.ndarray:
        return self.pose[2, :3]

    @property
    def up(self) -> np.ndarray:
        return -np.array(TURNS[self.orientation][1]) @ self.pose[:2, :3]

    def project(self, points: np.ndarray) -> np.ndarray:
        """Where points [N,3] fall in the upright photo, which spans -1 to 1. NaN for those far out of its sight."""
        local = points @ self.pose[:3, :3].T + self.pose[:3, 3]
        slopes = local[:, :2] / local[:, 2:].clip(min=1e-12)
        # Far enough out, a lens's polynomial folds back into the picture.
        slopes[(np.abs(slopes) > 1.2 * _widest_slopes(self.intrinsics)).any(1)] = np.nan
        return self._upright(slopes)

    def rays(self, places: np.ndarray) -> np.ndarray:
        """Unit directions [N,3] in the world, of places [N,2] as `project` gives them."""
        pixels = (places @ TURNS[self.orientation] + 1) / 2 * (self.intrinsics.width, self.intrinsics.height)
        directions = np.c_[self.intrinsics.unproject(pixels), np.ones(len(places))] @ self.pose[:3, :3]
        return directions / np.linalg.norm(directions, axis=1, keepdims=True)

    def pinhole(self, size: tuple[int, int] | None = None) -> Camera:
        """The camera without distortion that sees all that the photo does, were the upright photo of this size."""
        sides = np.array(size or self.size)[:: -1 if self.orientation > 4 else 1]
        scale = sides / (self.intrinsics.width, self.intrinsics.height)
        focal, centre = scale * self.intrinsics.focals, scale * self.intrinsics.centre
        if self.intrinsics.distorts:
            slopes = _slopes(self.intrinsics).reshape(-1, 2).T.clip(-MAX_SLOPE, MAX_SLOPE)
            low, high = (np.array([extreme(axis) for axis in slopes]) for extreme in (np.min, np.max))
            focal *= min(1, *(1.25 * sides / (focal * (high - low))))
            # By whole pixels, so that the middle of the photo is not resampled.
            centre += np.ceil(-low * focal - centre - 1e-3)
            sides = np.ceil(high * focal + centre - 1e-3).astype(int)
        matrix = torch.tensor([[focal[0], 0, centre[0]], [0, focal[1], centre[1]], [0, 0, 1]], dtype=torch.float32)
        return Camera(torch.tensor(self.pose, dtype=torch.float32), matrix, int(sides[0]), int(sides[1]))

    def undistort(self, photo: Tensor, camera: Camera) -> tuple[Tensor, Tensor]:
        """An upright photo [C,H,W] as `camera` would see it, and which of its pixels [h,w] the photo covers."""
        if self._is_pinhole and photo.shape[1:] == (camera.height, camera.width):
            return photo, torch.ones(photo.shape[1:], dtype=torch.bool)
        focal, centre = camera.intrinsics.diagonal()[:2].numpy(), camera.intrinsics[:2, 2].numpy()
        places = self._upright((_knots() * (camera.width, camera.height) - centre) / focal)
        grid = _between(places, _pixel_centres(camera.width, camera.height))
        return _sample(photo, grid), grid.abs().amax(2) < 1

    def distort(self, picture: Tensor, camera: Camera, size: tuple[int, int]) -> Tensor:
        """What `camera` drew [C,h,w], on the pixels of the upright photo at this size."""
        if self._is_pinhole and size == (camera.width, camera.height):
            return picture
        focal, centre = camera.intrinsics.diagonal()[:2].numpy(), camera.intrinsics[:2, 2].numpy()
        places = 2 * (_slopes(self.intrinsics) * focal + centre) / (camera.width, camera.height) - 1
        stored = _pixel_centres(*size) @ torch.tensor(TURNS[self.orientation], dtype=torch.float32)
        return _sample(picture, _between(places, stored))

    @property
    def _is_pinhole(self) -> bool:
        return self.orientation == 1 and not self.intrinsics.distorts

    def _upright(self, slopes: np.ndarray) -> np.ndarray:
        stored = 2 * self.intrinsics.project(slopes) / (self.intrinsics.width, self.intrinsics.height) - 1
        return stored @ np.transpose(TURNS[self.orientation])


@lru_cache(64)
def _slopes(intrinsics: Intrinsics) -> np.ndarray:
    """x / z and y / z of the rays through the knots of the stored photo."""
    pixels = _knots() * (intrinsics.width, intrinsics.height)
    slopes = intrinsics.unproject(pixels)
    # Where the lens has no ray in front of the camera, any ray past the pinhole's edge will do.
    lost = np.isnan(slopes[..., 0])
    outwards = pixels[lost] - intrinsics.centre
    slopes[lost] = outwards / np.linalg.norm(outwards, axis=1, keepdims=True) * 2 * MAX_SLOPE
    return slopes


@lru_cache(4096)
def _widest_slopes(intrinsics: Intrinsics) -> np.ndarray:
    border = _knots()[:: KNOTS // 2, :: KNOTS // 2] * (intrinsics.width, intrinsics.height)
    return np.nan_to_num(np.abs(intrinsics.unproject(border)), nan=2 * MAX_SLOPE).max((0, 1))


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
