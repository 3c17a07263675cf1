"""The Renderer interface, and the records that it takes and gives."""

import logging
from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import plugins
from zoo.errors import ZooError
from zoo.registry import Component, lookup

log = logging.getLogger("zoo")

SH_C0 = 0.28209479177387814  # the spherical harmonic of degree 0; a colour is 0.5 plus the weighted harmonics


class Gaussians(NamedTuple):
    means: Tensor  # [N,3]
    quaternions: Tensor  # [N,4], wxyz
    scales: Tensor  # [N,3]
    opacities: Tensor  # [N], in [0, 1]
    harmonics: Tensor  # [N,K,3]: SH coefficients, with K = (degree + 1) ** 2

    def to(self, device: torch.device | str) -> "Gaussians":
        return Gaussians(*(tensor.to(device) for tensor in self))

    def take(self, rows: Tensor) -> "Gaussians":
        """Those that indices or a mask choose."""
        return Gaussians(*(tensor[rows] for tensor in self))

    def check(self) -> None:
        count, shapes = len(self.means), [tuple(tensor.shape) for tensor in self]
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

    def project(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Where points [P,3] fall in a picture that spans -1 to 1, their depths, and whether they are in it."""
        local = points @ self.world_to_camera[:3, :3].T + self.world_to_camera[:3, 3]
        depths = local[:, 2]
        pixels = (local @ self.intrinsics[:2].T) / depths.clamp(min=1e-6)[:, None]
        places = 2 * pixels / torch.tensor([self.width, self.height]) - 1
        return places, depths, (depths > 1e-6) & (places.abs().amax(1) < 1)

    def unproject(self, places: Tensor, depths: Tensor) -> Tensor:
        """The inverse of `project`."""
        pose, intrinsics, width, height = self
        pixels = F.pad((places + 1) / 2 * torch.tensor([width, height]), (0, 1), value=1)
        return (pixels @ intrinsics.inverse().T * depths[:, None] - pose[:3, 3]) @ pose[:3, :3]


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

    def prepare(self) -> None:
        """Get ready to draw, before any other work is done, or raise a ZooError that says what is missing."""


def renderer_for(device: torch.device) -> Renderer:
    """One that is ready to draw on the device; failing that, the CPU's."""
    plugins.import_components()
    problem = f"no Renderer draws on the device {device.type!r}"
    for name, component in Renderer.registry.module_dict.items():
        if device.type in component.devices:
            renderer = lookup(Renderer, name)()  # type: ignore[type-abstract]
            try:
                renderer.prepare()
                return renderer
            except ZooError as error:
                problem = str(error)
    if device.type == "cpu":
        raise ZooError(problem)
    log.warning("%s. Drawing on the CPU instead", problem)
    return renderer_for(torch.device("cpu"))
