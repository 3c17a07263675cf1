"""The small network that looks at the whole photo, through its thumbnail."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Maps, Prior, Slot

from ..common.layers import average, conv

CUES = 10
WIDTHS = (24, 48, 64, 96)  # at 1/4, 1/8, 1/16 and 1/32 of the thumbnail


def relu_conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    layer = conv(inputs, outputs, kernel, stride)
    nn.init.kaiming_normal_(layer.weight, a=0.7)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


def double(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0)


class Guide(nn.Module):
    """A thumbnail [B,3,T,T] to smooth maps [B,outputs,T/4,T/4], and values for the photo [B,scalars,1,1]."""

    def __init__(self, outputs: int, scalars: int, prior: Slot[Prior]) -> None:
        super().__init__()
        finer, deepest = (CUES, *WIDTHS[:-1]), WIDTHS[-1]
        self.down = nn.ModuleList(relu_conv(a, b, stride=2) for a, b in zip(finer, WIDTHS, strict=True))
        self.mix = nn.ModuleList(relu_conv(each, each) for each in WIDTHS)
        self.prior = prior.build(channels=WIDTHS[-2])
        self.scene = nn.Sequential(
            nn.Linear(sum(WIDTHS) + WIDTHS[0], 2 * deepest), nn.ReLU(), nn.Linear(2 * deepest, deepest)
        )
        self.overall = nn.Linear(deepest, outputs + scalars)
        self.up = nn.ModuleList(conv(b, a, 1) for a, b in pairwise(WIDTHS))
        self.refine = nn.ModuleList(relu_conv(each, each) for each in WIDTHS[:-1])
        self.local = conv(WIDTHS[0], outputs, 1)
        with torch.no_grad():  # it starts near no change
            for each in (*self.local.parameters(), *self.overall.parameters()):
                each.mul_(0.1)

    def forward(self, thumbnail: Tensor, context: Context) -> tuple[Tensor, Tensor, Maps]:
        features, levels = _cues(thumbnail), []
        maps: Maps = {}
        for index, (down, mix) in enumerate(zip(self.down, self.mix, strict=True)):
            features = down(features)
            features = features + mix(features)
            if index == len(WIDTHS) - 2:
                features, maps = self.prior(features, context)
            levels.append(features)
        peaks = levels[0].amax(2).amax(2) / 4  # one lamp, or one black corner, tells of the whole photo
        scene = self.scene(torch.cat([peaks, *(average(each).flatten(1) for each in levels)], 1))
        features = (levels.pop() + scene[..., None, None]).relu()
        for up, refine in zip(reversed(self.up), reversed(self.refine), strict=True):
            features = refine(double(up(features)) + levels.pop())
        local, overall = self.local(features), self.overall(scene)[..., None, None]
        return local + overall[:, : local.shape[1]], overall[:, local.shape[1] :], maps


def _cues(thumbnail: Tensor) -> Tensor:
    """At half size: the colours, their logarithms for the dark, dark channels for haze, lamps, and the height."""
    mean = F.avg_pool2d(thumbnail.contiguous(memory_format=torch.channels_last), 2)
    red, green, blue = thumbnail.split(1, 1)
    brightest = F.max_pool2d(red.maximum(green).maximum(blue), 2)
    # He et al.'s estimate of transmission, from a pixel's neighbours and from a patch.
    near = F.max_pool2d(1.05 - red.minimum(green).minimum(blue), 2)
    patch = F.max_pool2d(F.max_pool2d(near, (5, 1), 1, (2, 0)), (1, 5), 1, (0, 2))
    height = torch.linspace(-1, 1, mean.shape[2], device=mean.device)[:, None].expand_as(near)
    cues = [4 * mean - 1.5, (mean + 0.004).log() / 1.5 + 1.3, 4 * brightest - 2, height]
    cues += [2 * each.log() + 1 for each in (near, patch)]
    return torch.cat(cues, 1).contiguous(memory_format=torch.channels_last)
