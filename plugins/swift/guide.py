"""The small network that looks at the whole photo, through its thumbnail."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Maps, Prior, Slot

from ..common.layers import average, conv

CUES = 10
BINS = 16
WIDTHS = (24, 48, 64, 96)  # at 1/4, 1/8, 1/16 and 1/32 of the thumbnail


def relu_conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    layer = conv(inputs, outputs, kernel, stride)
    nn.init.kaiming_normal_(layer.weight, a=0.7)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


def double(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0)


class Histograms(nn.Module):
    """A thumbnail's cumulative histograms of grey and of the brightest channel, to features [B,outputs].

    Convolutions learn only slowly how dark a photo is, and how much of it is lit. The features start at 0.
    """

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.Linear(4 * BINS, 2 * outputs), nn.ReLU(), nn.Linear(2 * outputs, outputs, False))
        nn.init.zeros_(self.mix[2].weight)  # type: ignore[arg-type]

    def forward(self, thumbnail: Tensor) -> Tensor:
        red, green, blue = thumbnail[..., ::2, ::2].flatten(2).split(1, 1)
        values = torch.cat([(red + green + blue) / 3, red.maximum(green).maximum(blue)], 1).clamp(min=0).sqrt()
        bins = torch.arange(BINS, device=thumbnail.device)[:, None]
        above = (BINS * values[:, :, None] - bins).clamp(0, 1).mean(3).flatten(1)
        # The logarithm tells a few lamps from none.
        return self.mix(torch.cat([4 * above - 2, (above + 1e-3).log() / 2 + 1.5], 1))


class Guide(nn.Module):
    """A thumbnail [B,3,T,T] to smooth maps [B,outputs,T/4,T/4], and values for the photo [B,scalars,1,1]."""

    def __init__(self, outputs: int, scalars: int, prior: Slot[Prior], histogram: bool = False) -> None:
        super().__init__()
        finer, deepest = (CUES, *WIDTHS[:-1]), WIDTHS[-1]
        self.down = nn.ModuleList(relu_conv(a, b, stride=2) for a, b in zip(finer, WIDTHS, strict=True))
        self.mix = nn.ModuleList(relu_conv(width, width) for width in WIDTHS)
        self.prior = prior.build(channels=WIDTHS[-2])
        self.scene = nn.Sequential(
            nn.Linear(sum(WIDTHS) + WIDTHS[0], 2 * deepest), nn.ReLU(), nn.Linear(2 * deepest, deepest)
        )
        self.histograms = Histograms(deepest) if histogram else None
        self.overall = nn.Linear(deepest, outputs + scalars)
        self.up = nn.ModuleList(conv(b, a, 1) for a, b in pairwise(WIDTHS))
        self.refine = nn.ModuleList(relu_conv(width, width) for width in WIDTHS[:-1])
        self.local = conv(WIDTHS[0], outputs, 1)
        with torch.no_grad():  # it starts near no change
            for parameter in (*self.local.parameters(), *self.overall.parameters()):
                parameter.mul_(0.1)

    def forward(self, thumbnail: Tensor, context: Context) -> tuple[Tensor, Tensor, Maps]:
        features, scales = _cues(thumbnail), []
        maps: Maps = {}
        for index, (down, mix) in enumerate(zip(self.down, self.mix, strict=True)):
            features = down(features)
            features = features + mix(features)
            if index == len(WIDTHS) - 2:
                features, maps = self.prior(features, context)
            scales.append(features)
        # One lamp, or one black corner, tells of the whole photo.
        peaks = F.max_pool2d(scales[0], scales[0].shape[2:]).flatten(1) / 4
        scene = self.scene(torch.cat([peaks, *(average(scale).flatten(1) for scale in scales)], 1))
        if self.histograms:
            scene = scene + self.histograms(thumbnail)
        features = (scales.pop() + scene[..., None, None]).relu()
        for up, refine in zip(reversed(self.up), reversed(self.refine), strict=True):
            features = refine(double(up(features)) + scales.pop())
        local, overall = self.local(features), self.overall(scene)[..., None, None]
        return local + overall[:, : local.shape[1]], overall[:, local.shape[1] :], maps


def halved(image: Tensor, merge: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Pooling by slices, which for so few channels is several times quicker than torch's own."""
    rows = merge(image[:, :, ::2], image[:, :, 1::2])
    return merge(rows[..., ::2], rows[..., 1::2])


def _dilated(image: Tensor) -> Tensor:
    """The maximum over 5x5 pixels."""
    height, width = image.shape[2:]
    padded = F.pad(image, (2, 2, 2, 2), mode="replicate")
    rows = reduce(torch.maximum, [padded[:, :, shift : shift + height] for shift in range(5)])
    return reduce(torch.maximum, [rows[..., shift : shift + width] for shift in range(5)])


def _cues(thumbnail: Tensor) -> Tensor:
    """At half size: the colours, their logarithms for the dark, dark channels for haze, lamps, and the height."""
    mean = halved(thumbnail, torch.add) / 4
    red, green, blue = thumbnail.split(1, 1)
    brightest = halved(red.maximum(green).maximum(blue), torch.maximum)
    # He et al.'s estimate of transmission, from a pixel's neighbours and from a patch.
    near = 1.05 - halved(red.minimum(green).minimum(blue), torch.minimum)
    height = torch.linspace(-1, 1, mean.shape[2], device=mean.device)[:, None].expand_as(near)
    cues = [4 * mean - 1.5, (mean + 0.004).log() / 1.5 + 1.3, 4 * brightest - 2, height]
    cues += [2 * transmission.log() + 1 for transmission in (near, _dilated(near))]
    return torch.cat(cues, 1).contiguous(memory_format=torch.channels_last)
