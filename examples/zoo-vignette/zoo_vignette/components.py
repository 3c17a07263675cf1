"""A Prior for the dark corners that a lens leaves, and a Loss."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

import zoo


@zoo.register()
class Vignette(zoo.Prior):
    """Scales each channel by a learned share of the squared distance from the middle of the photo."""

    provides = ("vignette",)

    def __init__(self, channels: int, start: float = 0.1) -> None:
        super().__init__()
        self.strength = nn.Parameter(torch.full((channels, 1, 1), start))

    def forward(self, features: Tensor, context: Mapping[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        # A tile of a large photo is told its `window`; a whole photo is its own.
        window = context.get("window", features.new_tensor([[0, 0, 1, 1]]))
        left, top, across, down = window[..., None, None, None].unbind(1)
        rows, columns = ((torch.arange(side).to(features) + 0.5) / side for side in features.shape[2:])
        distance = (left + across * columns - 0.5) ** 2 + (top + down * rows[:, None] - 0.5) ** 2
        gain = (1 + self.strength * distance).expand_as(features)
        return features * gain, {"vignette": gain.mean(1, keepdim=True)}


@zoo.register()
class Charbonnier(zoo.Loss):
    """L1, rounded off within `epsilon` of no error."""

    def __init__(self, epsilon: float = 1e-3) -> None:
        super().__init__()
        self.epsilon = epsilon

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        return ((tensors["output"] - tensors["target"]) ** 2 + self.epsilon**2).sqrt().mean()
