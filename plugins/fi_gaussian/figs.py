"""Frequency-aware implicit Gaussian splatting (Section III-B), and its variants of Table V."""

from collections.abc import Sequence
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from zoo import Context, Maps, Prior, Slot, register

from ..common.layers import conv, global_mean

Band = Literal["low", "high", "all"]
Bands = Annotated[Sequence[Band], Field(min_length=1, max_length=3)]


def band_masks(bands: Sequence[Band], features: Tensor) -> Tensor:
    """Eq. 12-13 by signed frequency, in `rfft2`'s layout: [bands,H,W/2+1]."""
    height, width = features.shape[2], features.shape[3] // 2 + 1
    rows, columns = (torch.arange(count, device=features.device) for count in (height, width))
    low = ((4 * torch.minimum(rows, height - rows) <= height)[:, None] & (4 * columns <= width)).float()
    masks = {"low": low, "high": 1 - low, "all": torch.ones_like(low)}
    return torch.stack([masks[band] for band in bands])


def filtered(features: Tensor, weights: Tensor, masks: Tensor) -> Tensor:
    """Eq. 11 and 14-16: multiply each band of the spectrum by its weight, in float32.

    features [B,C,H,W]; weights [B,C,bands,2], real then imaginary; masks [bands,H,W/2+1].
    """
    with torch.autocast(features.device.type, enabled=False):
        # The first column and an even width's last are their own mirror images, so they take no phase.
        columns = torch.arange(masks.shape[2], device=masks.device)
        phased = (columns > 0) & (2 * columns < features.shape[3])
        basis = torch.stack([masks, masks * phased], 3)
        first, *rest = (weights[:, :, band, None, None].float() * basis[band] for band in range(len(basis)))
        spectrum = torch.fft.rfft2(features.float().contiguous()) * torch.view_as_complex(sum(rest, first))
        return torch.fft.irfft2(spectrum, features.shape[2:]).contiguous(memory_format=torch.channels_last)


@register()
class SpatialBranch(Prior):
    """Eq. 17: a depthwise 3x3, GELU and a 1x1."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv(channels, channels, groups=channels), nn.GELU(), conv(channels, channels, 1))

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return self.body(features), {}


@register()
class FiGS(Prior):
    """Eq. 11-19: complex weights on each band, a spatial branch, and a gate over them all."""

    parts = 2  # of each weight: real and imaginary

    def __init__(
        self, channels: int, bands: Bands = ("low", "high"), spatial: Slot[Prior] = Slot(SpatialBranch)
    ) -> None:
        super().__init__()
        self.bands = tuple(bands)
        self.weights = nn.Parameter(0.02 * torch.randn(channels, len(bands), self.parts))
        self.spatial = spatial.build(channels=channels)
        self.fusion = self.make_fusion(channels, len(bands) + (not self.spatial.empty))

    def make_fusion(self, channels: int, branches: int) -> nn.Module:
        hidden = max(channels // 4, 4)
        return nn.Sequential(nn.Linear(channels, hidden), nn.GELU(), nn.Linear(hidden, branches))

    def fuse(self, features: Tensor, weights: Tensor, masks: Tensor, spatial: list[Tensor]) -> Tensor:
        """Eq. 18-19. The gates are scalars, so the bands' inverse transforms fold into one."""
        gates = self.fusion(global_mean(features).flatten(1)).softmax(1)[:, None, :, None]
        fused = filtered(features, weights * gates[:, :, : len(masks)], masks)
        return fused.addcmul(gates[:, :, -1:], spatial[0]) if spatial else fused

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        weights = nn.functional.pad(self.weights, (0, 2 - self.parts))[None]
        spatial, maps = self.spatial(features, context)
        masks = band_masks(self.bands, features)
        fused = self.fuse(features, weights, masks, [] if self.spatial.empty else [spatial])
        if "explaining" not in context:
            return features + fused, maps
        # Fig. 2's bands, of the channels' mean.
        mean = features.detach().mean(1, keepdim=True)
        low = filtered(mean, mean.new_tensor([[[[1, 0]]]]), band_masks(["low"], mean))
        return features + fused, maps | {"low_frequency": low, "high_frequency": mean - low}


@register()
class RealFiGS(FiGS):
    """Without complex weights: a band is scaled, and keeps its phase."""

    parts = 1


@register()
class UngatedFiGS(FiGS):
    """Without the adaptive gate: a 1x1 over the concatenated branches."""

    def make_fusion(self, channels: int, branches: int) -> nn.Module:
        return conv(branches * channels, channels, 1)

    def fuse(self, features: Tensor, weights: Tensor, masks: Tensor, spatial: list[Tensor]) -> Tensor:
        bands = [filtered(features, weights[:, :, band, None], masks[band, None]) for band in range(len(masks))]
        return self.fusion(torch.cat(bands + spatial, 1))
