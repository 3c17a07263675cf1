"""The Gaussian illumination field (Section III-D), and its gain's way into the decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Count, Maps, Prior, register
from zoo.ops import gaussian_kernel

from ..common.layers import conv, in_float32, resize

GAIN_MIN, GAIN_MAX = 1.0, 4.0


def _head(inputs: int, hidden: int, outputs: int = 1) -> nn.Module:
    return nn.Sequential(conv(inputs, hidden), nn.GELU(), conv(hidden, outputs, 1))


def _full_gain(raw: Tensor, image: Tensor) -> Tensor:
    """Eq. 26-27: a head's output to a smooth, bounded gain of the image's size."""
    gain = resize((1 + F.softplus(raw)).clamp(max=GAIN_MAX), image)
    taps = gaussian_kernel(5, 1.0, gain.device).to(gain)
    kernel = torch.outer(taps, taps).repeat(gain.shape[1], 1, 1, 1)
    return F.conv2d(gain, kernel, padding=2, groups=gain.shape[1]).clamp(GAIN_MIN, GAIN_MAX)


@register()
class GaussianIlluminationField(Prior):
    """Eq. 24-27: illumination, noise and gain from the tokens, which it scales by their opacity."""

    needs = ("opacity",)
    provides = ("illumination", "noise", "gain")

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.illumination = _head(channels, max(channels // 4, 1))
        self.noise = _head(channels, max(channels // 4, 1))
        self.gain = _head(3, 16)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        opacity = resize(context["opacity"], features)
        illumination, noise = (in_float32(head, features).sigmoid() for head in (self.illumination, self.noise))
        cues = torch.cat([illumination, noise, opacity], 1)
        gain = in_float32(lambda given: _full_gain(self.gain(given), context["image"]), cues)
        scale = 0.9 + 0.1 * F.avg_pool2d(opacity, 5, stride=1, padding=2)
        return features * scale, {"illumination": illumination, "noise": noise, "gain": gain}


@register()
class DirectGain(Prior):
    """An RGB gain regressed from the tokens, with no physical prior (Table V)."""

    provides = ("gain",)

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gain = _head(channels, max(channels // 4, 1), 3)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return features, {"gain": in_float32(lambda given: _full_gain(self.gain(given), context["image"]), features)}


@register()
class GainInjection(Prior):
    """Eq. 28: a convolution over the features and the gain."""

    needs = ("gain",)

    def __init__(self, channels: int, gain_channels: Count = 1) -> None:
        super().__init__()
        self.fuse = conv(channels + gain_channels, channels)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return F.gelu(self.fuse(torch.cat([features, resize(context["gain"], features)], 1))), {}
