"""Swift's own loss."""

from collections.abc import Mapping

from torch import Tensor
from torch.nn import functional as F

from zoo import Loss, register


@register()
class Preview(Loss):
    """L1 on the thumbnail, which trains the guide on the whole photo while the crop shows only a part."""

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        return F.l1_loss(tensors["preview"], F.avg_pool2d(tensors["thumbnail_target"], 2))
