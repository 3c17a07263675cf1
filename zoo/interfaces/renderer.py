"""The Renderer interface, and the records that it takes and gives."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor

from zoo.registry import Component


class Gaussians(NamedTuple):
    means: Tensor  # [N,3]
    quaternions: Tensor  # [N,4], wxyz
    scales: Tensor  # [N,3]
    opacities: Tensor  # [N], in [0, 1]
    harmonics: Tensor  # [N,K,3], with K = (degree + 1) ** 2


class Camera(NamedTuple):
    world_to_camera: Tensor  # [4,4]
    intrinsics: Tensor  # [3,3], with pixel centres at +0.5
    width: int
    height: int


class Rendering(NamedTuple):
    colour: Tensor  # [H,W,3]
    alpha: Tensor  # [H,W]
    depth: Tensor  # [H,W]


class Renderer(Component, ABC):
    """Gaussians and a camera to colour, alpha and depth, differentiably."""

    @abstractmethod
    def render(self, gaussians: Gaussians, camera: Camera) -> Rendering: ...
