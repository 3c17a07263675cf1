"""The loss of 3D Gaussian splatting."""

from torch import Tensor
from torch.nn import functional as F

from zoo import Distance, Pairs, Share, register
from zoo.ops import SSIM_WINDOW, ssim_terms


@register()
class Photometric(Distance):
    """(1 - ssim) L1 + ssim (1 - SSIM). On a CPU it is one fused kernel."""

    def __init__(self, ssim: Share = 0.2, between: Pairs = (("output", "target"),)) -> None:
        super().__init__(between)
        self.ssim = ssim

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        fits = output.shape == target.shape and min(output.shape[2:]) >= SSIM_WINDOW
        if output.is_cpu and fits and not target.requires_grad:
            from .cpu.similarity import Compare

            return Compare.apply(output.flatten(0, 1), target.flatten(0, 1), float(self.ssim))
        luminance, structure = ssim_terms(output, target)
        return (1 - self.ssim) * F.l1_loss(output, target) + self.ssim * (1 - (luminance * structure).mean())
