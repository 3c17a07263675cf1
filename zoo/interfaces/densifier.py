"""The Densifier interface."""

from abc import ABC, abstractmethod

from torch import Tensor

from zoo.interfaces.renderer import Gaussians
from zoo.registry import Component


class Densifier(Component, ABC):
    """How Gaussians multiply while a scene is fitted."""

    @abstractmethod
    def densify(self, gaussians: Gaussians, scores: Tensor, count: int) -> tuple[Gaussians, Tensor]:
        """The scene with `count` more Gaussians, and for each [M] the index of the one that it came from.

        scores: [N], which grow with the gradient of a Gaussian's place in the pictures, since the last call.
        """
