"""The scattering renormalisation block (Section III-C)."""

from collections.abc import Sequence
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from zoo import Context, Count, Maps, Prior, Slot, register, whole_photo

from ..common.layers import conv, global_mean
from .figs import FiGS


def _bottleneck(channels: int, activation: nn.Module) -> nn.Module:
    hidden = max(channels // 4, 4)
    return nn.Sequential(nn.Linear(channels, hidden), activation, nn.Linear(hidden, channels))


@register()
class CBAM(Prior):
    """Eq. 21: channel attention, then spatial attention, each from means and maxima (Woo et al., 2018)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channel = _bottleneck(channels, nn.ReLU())
        self.spatial = conv(2, 1, 7)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        peaks = whole_photo(lambda: features.amax(2).amax(2))
        channel = self.channel(global_mean(features).flatten(1)) + self.channel(peaks)
        features = features * channel.sigmoid()[..., None, None]
        pooled = torch.cat([features.mean(1, keepdim=True), features.amax(1, keepdim=True)], 1)
        return features * self.spatial(pooled).sigmoid(), {}


@register()
class ScatteringRenormalisation(Prior):
    """Eq. 22-26: transmission weighs the features against a clear prior.

    atmosphere: give the prior the numerator of Eq. 25, X - A(1 - T). Without it this is the paper's
        literal Eq. 24, which never uses A, so Eq. 23 is not built.
    """

    provides = ("transmission",)

    def __init__(
        self,
        channels: int,
        dilations: Annotated[Sequence[Count], Field(min_length=1)] = (1, 2),
        atmosphere: bool = True,
        prior: Slot[Prior] = Slot(FiGS),
    ) -> None:
        super().__init__()
        hidden = max(channels // 4, 8)
        self.scales = nn.ModuleList(conv(channels, hidden, dilation=dilation) for dilation in dilations)
        self.transmission = nn.Sequential(nn.GELU(), conv(hidden, channels, 1), nn.Sigmoid())
        self.atmosphere = _bottleneck(channels, nn.GELU()) if atmosphere else None
        self.prior = prior.build(channels=channels)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        transmission = self.transmission(sum(scale(features) for scale in self.scales))
        haze, direct = 1 - transmission, features
        if self.atmosphere:
            direct = features - self.atmosphere(global_mean(features).flatten(1))[..., None, None] * haze
        clear, maps = self.prior(direct, context)
        return features * transmission + clear * haze, maps | {"transmission": transmission.mean(1, keepdim=True)}


@register()
class SRB(Prior):
    """Attention, then renormalisation, added to the input as the residual block that it replaces would be."""

    def __init__(
        self,
        channels: int,
        attention: Slot[Prior] = Slot(CBAM),
        renormalisation: Slot[Prior] = Slot(ScatteringRenormalisation),
    ) -> None:
        super().__init__()
        self.attention = attention.build(channels=channels)
        self.renormalisation = renormalisation.build(channels=channels)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        attended, maps = self.attention(features, context)
        renormalised, made = self.renormalisation(attended, {**context, **maps})
        return features + renormalised, maps | made
