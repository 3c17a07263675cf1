"""The Loss interface."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from torch import Tensor, nn

from zoo.registry import Component

Pairs = Sequence[tuple[str, str]]


class Loss(Component, nn.Module, ABC):
    """The named tensors of a training step to a scalar. Its weight stands in the recipe.

    A step always has `input`, `output` and `target` ([B,3,H,W], nominally in [0, 1]) and the model's maps.
    """

    @abstractmethod
    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor: ...


class Distance(Loss):
    """A loss that compares two tensors, summed over the pairs named in `between`."""

    def __init__(self, between: Pairs = (("output", "target"),)) -> None:
        super().__init__()
        self.between = between

    @abstractmethod
    def distance(self, output: Tensor, target: Tensor) -> Tensor: ...

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        first, *rest = (self.distance(tensors[a].float(), tensors[b].float()) for a, b in self.between)
        return sum(rest, first)
