"""GLFS's own losses (Section III-E). Eq. 31-33 are the shared `L1`, `Perceptual` and `SSIM`."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Count, Distance, Loss, Pairs, Share, register

from ..common.layers import in_float32, luminance
from ..common.losses import differences

EPSILON = 1e-6


@register()
class Adversarial(Loss):
    """Eq. 30: least squares between the discriminators' scores and 1."""

    def __init__(self, of: Sequence[str] = ("output_scores", "darkened_scores")) -> None:
        super().__init__()
        self.of = of

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        return torch.stack([(tensors[name] - 1).square().mean() for name in self.of]).sum()


@register()
class Exposure(Loss):
    """The first two terms of Eq. 34: each patch's mean brightness against a `level`."""

    def __init__(self, of: str = "output", level: Share = 0.55, patch: Count = 16) -> None:
        super().__init__()
        self.of, self.level, self.patch = of, level, patch

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        grey = tensors[self.of].mean(1, keepdim=True)
        return (F.avg_pool2d(grey, self.patch, ceil_mode=True) - self.level).square().mean()


@register()
class SpatialConsistency(Distance):
    """The last term of Eq. 34. Opposite directions give the same squares, so each axis counts twice."""

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        along_x, along_y = differences(F.avg_pool2d((output - target).mean(1, keepdim=True), 4))
        return 2 * (along_x.square().mean() + along_y.square().mean())


@register()
class ColourAngle(Distance):
    """Eq. 35: one minus the cosine between RGB vectors."""

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        return 1 - ((output * target).sum(1) / (output.norm(dim=1) * target.norm(dim=1) + EPSILON)).mean()


@register()
class GreyWorld(Loss):
    """The squared differences between the channels' means, which Table VI puts in place of Eq. 35."""

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        means = tensors["output"].mean((2, 3))
        return (means - means.roll(1, 1)).square().sum(1).mean()


@register()
class LuminanceEdge(Distance):
    """Eq. 36-38: L1 between Sobel magnitudes of luminance."""

    def __init__(self, between: Pairs = (("output", "target"),)) -> None:
        super().__init__(between)
        along_x = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
        self.register_buffer("sobel", torch.stack([along_x, along_x.T])[:, None], persistent=False)

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        return F.l1_loss(in_float32(self._edges, output), in_float32(self._edges, target))

    def _edges(self, image: Tensor) -> Tensor:
        return (F.conv2d(luminance(image), self.get_buffer("sobel").to(image.dtype)).square().sum(1) + EPSILON).sqrt()


@register()
class TotalVariation(Loss):
    """One term of Eq. 39."""

    def __init__(self, of: str = "output") -> None:
        super().__init__()
        self.of = of

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        along_x, along_y = differences(tensors[self.of])
        return along_x.abs().mean() + along_y.abs().mean()
