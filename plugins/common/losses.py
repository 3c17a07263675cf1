"""Distances between pictures that several papers train with."""

from torch import Tensor
from torch.nn import functional as F

from zoo import Distance, register
from zoo.ops import ssim_terms


def differences(image: Tensor) -> tuple[Tensor, Tensor]:
    """Forward differences along x and along y."""
    return image.diff(dim=3), image.diff(dim=2)


@register()
class L1(Distance):
    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        return F.l1_loss(output, target)


@register()
class SSIM(Distance):
    """One minus SSIM, with a Gaussian window (GLFS Eq. 33, Fi-Gaussian Eq. 29)."""

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        luminance, structure = ssim_terms(output, target)
        return 1 - (luminance * structure).mean()


@register()
class Gradient(Distance):
    """L1 between first differences, averaged over the two directions (Fi-Gaussian Eq. 32)."""

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        along_x, along_y = differences(output - target)
        return (along_x.abs().mean() + along_y.abs().mean()) / 2
