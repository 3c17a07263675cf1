"""Fi-Gaussian's own losses (Section III-D). Eq. 29 and 32 are the shared `SSIM` and `Gradient`."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Distance, Loss, Pairs, register

from ..common.perceptual import Features

# The usual 5x5 approximation of the Laplacian of a Gaussian, scaled to a centre of 1.
LAPLACIAN = torch.tensor(
    [[0, 0, -1, 0, 0], [0, -1, -2, -1, 0], [-1, -2, 16, -2, -1], [0, -1, -2, -1, 0], [0, 0, -1, 0, 0]]
).div(16)
STAGE_WEIGHTS = (1 / 32, 1 / 16, 1 / 8)


@register()
class Pixel(Distance):
    """Eq. 28."""

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        return F.l1_loss(output, target) + 5 * F.mse_loss(output, target)


@register()
class Spectrum(Distance):
    """Eq. 30, with an orthonormal transform so that its weight suits any crop."""

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        return F.l1_loss(*(torch.fft.fft2(image, norm="ortho").abs() for image in (output, target)))


@register()
class Laplacian(Distance):
    """Eq. 31."""

    def __init__(self, between: Pairs = (("output", "target"),)) -> None:
        super().__init__(between)
        self.register_buffer("kernel", LAPLACIAN.clone(), persistent=False)

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        channels = output.shape[1]
        kernel = self.get_buffer("kernel").to(output.dtype).repeat(channels, 1, 1, 1)
        return F.conv2d(output - target, kernel, groups=channels).abs().mean()


@register()
class MeanColour(Distance):
    """Eq. 33: the squared error between per-channel means."""

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        return (output - target).mean((2, 3)).square().mean()


@register()
class Contrastive(Loss):
    """Eq. 34: near the target and far from the input, in the first three stages of a timm `network`."""

    def __init__(self, network: str = "vgg19.tv_in1k", pretrained: bool = True) -> None:
        super().__init__()
        self.features = Features(network, pretrained, len(STAGE_WEIGHTS))

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        stages = zip(STAGE_WEIGHTS, *(self.features(tensors[n]) for n in ("output", "target", "input")), strict=True)
        terms = [w * F.l1_loss(ours, clear) / (F.l1_loss(ours, hazy) + 1e-7) for w, ours, clear, hazy in stages]
        return torch.stack(terms).sum()
