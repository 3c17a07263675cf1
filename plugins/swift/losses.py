"""Swift's own losses."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Loss, register

from .guide import halved

NOTICEABLE = 0.015  # a mean change of a photo


@register()
class Preview(Loss):
    """L1 on the thumbnail, which trains the guide on the whole photo while the crop shows only a part."""

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        return F.l1_loss(tensors["preview"], halved(tensors["thumbnail_target"], torch.add) / 4)


@register()
class Need(Loss):
    """Cross-entropy between `need` and whether the photo differs from its target.

    Left to the other losses, `need` sticks at 0 for a whole kind of photo.
    """

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        change = (tensors["thumbnail"] - tensors["thumbnail_target"]).abs().mean((1, 2, 3), keepdim=True)
        changed, need = (change / NOTICEABLE).clamp(max=1), tensors["need"]
        return -(changed * (need + 1e-7).log() + (1 - changed) * (1 - need + 1e-2).log()).mean()
