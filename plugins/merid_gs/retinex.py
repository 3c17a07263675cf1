"""Explicit Retinex illumination decoupling, and the illumination state that it gives (Eq. 1-5)."""

from math import ceil

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Maps, Prior, Slot, register, whole_photo
from zoo.ops import gaussian_kernel

from ..common.layers import conv, in_float32, luminance, resize, to_tokens

STATE = "illumination_state"
STATE_CHANNELS = 16
GAIN_MIN, GAIN_MAX = 0.3, 6.0
SIGMAS = (2.0, 6.0, 16.0)  # pixels
EPSILON = 0.01
BINS = 64


def log_level(values: Tensor) -> Tensor:
    """About zero for a dark photo."""
    return (values + EPSILON).log() + 2.5


def low_pass(luma: Tensor) -> Tensor:
    """L: the mean of Gaussian blurs at `SIGMAS`, with the border replicated."""
    radius = ceil(2.5 * max(SIGMAS))
    taps = torch.stack([gaussian_kernel(2 * radius + 1, sigma, luma.device) for sigma in SIGMAS]).to(luma)
    blurred = F.conv2d(F.pad(luma, (radius,) * 4, mode="replicate"), taps[:, None, :, None])
    return F.conv2d(blurred, taps[:, None, None], groups=len(SIGMAS)).mean(1, keepdim=True)


class HistogramConv(nn.Module):
    """f and h of Eq. 2 and 5: a 3x3 and a 1x1, shifted in between by a learned histogram of the photo.

    No neighbourhood tells how dark a photo is. A histogram does, and is the same at any scale.
    """

    def __init__(self, inputs: int, outputs: int, colours: int) -> None:
        super().__init__()
        self.local = conv(inputs, STATE_CHANNELS, padding_mode="replicate")
        first = nn.Linear(colours, BINS // 2)
        for parameter in first.parameters():
            nn.init.normal_(parameter, std=2)  # steep, so that it starts as bins
        self.bins = nn.Sequential(first, nn.Tanh(), nn.Linear(BINS // 2, BINS), nn.ReLU())
        self.scene = nn.Sequential(nn.Linear(BINS, 2 * BINS), nn.GELU(), nn.Linear(2 * BINS, STATE_CHANNELS))
        self.output = conv(STATE_CHANNELS, outputs, 1)

    def forward(self, photo: Tensor, *maps: Tensor) -> Tensor:
        histogram = whole_photo(lambda: self.bins(log_level(to_tokens(photo[..., ::2, ::2]))).mean(1))
        features = self.local(torch.cat(maps, 1).contiguous(memory_format=torch.channels_last))
        return self.output(F.gelu(features + self.scene(4 * histogram)[..., None, None]))


@register()
class RetinexDecoupling(Prior):
    """Its features are the RGB image, which it lights with a bounded gain on luminance alone."""

    provides = ("illumination", "gain", "reflectance", "amplification", STATE)

    def __init__(self) -> None:
        super().__init__()
        self.gain = HistogramConv(2, 1, 1)
        self.state = HistogramConv(8, STATE_CHANNELS, 3)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        luma = luminance(features)
        illumination = in_float32(low_pass, luma)
        level, light = illumination + EPSILON, log_level(illumination)
        gain = GAIN_MIN + (GAIN_MAX - GAIN_MIN) * self.gain(luma, light, (luma - illumination) / level).sigmoid()
        # Eq. 3: with U and V fixed, a change of Y adds the same amount to R, G and B.
        lit = features + luma * (gain - 1)
        reflectance = features / level  # Eq. 1
        amplification = (lit + EPSILON) / (features + EPSILON)  # Eq. 4
        state = self.state(features, light, reflectance - 1, gain.log(), amplification / GAIN_MAX)
        return lit, dict(zip(self.provides, (illumination, gain, reflectance, amplification, state), strict=True))


@register()
class ImplicitLightUp(Prior):
    """The baseline of Table 4: a free RGB gain and state from the image, with no explicit decoupling."""

    provides = ("gain", STATE)

    def __init__(self) -> None:
        super().__init__()
        self.state = HistogramConv(4, STATE_CHANNELS, 3)
        self.gain = conv(STATE_CHANNELS, 3, 1)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        state = self.state(features, features, features.mean(1, keepdim=True))
        gain = 1 + self.gain(state)
        return features * gain, {"gain": gain, STATE: state}


@register()
class RetinexState(Prior):
    """Brings the illumination state to any Backbone: it decouples the image, and leaves the features alone."""

    provides = (STATE,)
    relays = False

    def __init__(self, decoupling: Slot[Prior] = Slot(RetinexDecoupling)) -> None:
        super().__init__()
        self.decoupling = decoupling.build(channels=3)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return features, {STATE: self.decoupling(context["image"], context)[1][STATE]}


@register()
class StateGuide(Prior):
    """Adds the illumination state to the features, which is how the map of Eq. 4 guides the denoiser."""

    needs = (STATE,)

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.projection = conv(STATE_CHANNELS, channels, 1)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return features + self.projection(resize(context[STATE], features)), {}
