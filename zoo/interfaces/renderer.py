"""The Renderer interface, and the records that it takes and gives."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor

from zoo import plugins
from zoo.errors import ZooError
from zoo.registry import Component, lookup

SH_C0 = 0.28209479177387814  # the spherical harmonic of degree 0; a Gaussian's colour is 0.5 plus its harmonics


class Gaussians(NamedTuple):
    means: Tensor  # [N,3]
    quaternions: Tensor  # [N,4], wxyz
    scales: Tensor  # [N,3]
    opacities: Tensor  # [N], in [0, 1]
    harmonics: Tensor  # [N,K,3], with K = (degree + 1) ** 2

    def to(self, device: torch.device | str) -> "Gaussians":
        return Gaussians(*(each.to(device) for each in self))

    def check(self) -> None:
        count, shapes = len(self.means), [tuple(each.shape) for each in self]
        if shapes not in [[(count, 3), (count, 4), (count, 3), (count,), (count, k, 3)] for k in (1, 4, 9, 16)]:
            raise ZooError(f"Gaussians have the shapes [N,3], [N,4], [N,3], [N] and [N,1|4|9|16,3], not {shapes}")


class Camera(NamedTuple):
    world_to_camera: Tensor  # [4,4], with x right, y down and z ahead
    intrinsics: Tensor  # [3,3], with pixel centres at +0.5
    width: int
    height: int

    @property
    def position(self) -> Tensor:
        return self.world_to_camera.inverse()[:3, 3]


class Rendering(NamedTuple):
    colour: Tensor  # [H,W,3], over black
    alpha: Tensor  # [H,W]
    depth: Tensor  # [H,W], the weighted mean of z, and 0 where nothing is drawn


class Renderer(Component, ABC):
    """Gaussians and a camera to colour, alpha and depth, differentiably.

    devices: the kinds of torch device that it is chosen for when none is named.
    """

    devices: tuple[str, ...] = ()

    @abstractmethod
    def render(self, gaussians: Gaussians, camera: Camera) -> Rendering: ...


def renderer_for(device: torch.device) -> Renderer:
    plugins.import_components()
    for name, each in Renderer.registry.module_dict.items():
        if device.type in each.devices:
            return lookup(Renderer, name)()  # type: ignore[type-abstract]
    raise ZooError(f"no Renderer draws on the device {device.type!r}; use --device cpu")
