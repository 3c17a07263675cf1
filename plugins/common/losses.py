"""Distances between pictures that several papers train with."""

from torch import Tensor
from torch.nn import functional as F

from zoo import Distance, NonNegative, Pairs, register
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


@register()
class MatchedExposure(Distance):
    """L1 plus `ssim` times one minus SSIM, once the output is scaled to the target's mean.

    It judges detail and colour apart from a reference's exposure, which no model can know.
    """

    def __init__(self, ssim: NonNegative = 1.0, between: Pairs = (("output", "target"),)) -> None:
        super().__init__(between)
        self.ssim = ssim

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        ours, theirs = (image.detach().mean((1, 2, 3), keepdim=True).abs() + 0.02 for image in (output, target))
        output = output * (theirs / ours).clamp(0.5, 2)
        luminance, structure = ssim_terms(output, target)
        return F.l1_loss(output, target) + self.ssim * (1 - (luminance * structure).mean())
