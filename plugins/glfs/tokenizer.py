"""The Gaussian tokenizers (Section III-B). Each gives tokens, and puts their Gaussians in the context."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Maps, Prior, register

from ..common.layers import conv, in_float32, resize
from .geometry import GEOMETRY, place_gaussians


@register()
class GaussianTokenizer(Prior):
    """One branch of the tokenizer. It needs nothing, so it can bring Gaussians to any Backbone."""

    provides = GEOMETRY

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.shared = conv(channels, channels)
        self.geometry = conv(channels, 6, 1)
        self.semantics = conv(channels, channels, 1)
        self.smoothing = nn.Parameter(torch.full((6, 1, 3, 3), 1 / 9))
        self.opacity_bias = nn.Parameter(torch.tensor(2.0))

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        shared = F.gelu(self.shared(features))
        raw = in_float32(lambda given: F.conv2d(self.geometry(given), self.smoothing, padding=1, groups=6), shared)
        return self.semantics(shared), place_gaussians(raw, self.opacity_bias, context)


class FineBranch(Prior):
    """Tokens and Gaussians from features of twice the size, brought down to the coarse grid."""

    needs = ("fine_features",)
    provides = GEOMETRY

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = GaussianTokenizer(channels)
        self.down = conv(channels, channels, stride=2)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        tokens, gaussians = self.branch(context["fine_features"], context)
        return F.gelu(self.down(tokens)), {name: resize(values, features) for name, values in gaussians.items()}


@register()
class FineGaussianTokenizer(FineBranch):
    """Table VII: Gaussians from the fine branch alone. Its tokens join the features, which would be idle."""

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        tokens, gaussians = super().forward(features, context)
        return features + tokens, gaussians


@register()
class MultiScaleGaussianTokenizer(Prior):
    """Eq. 12-13: both branches, fused. Centres and covariances are the coarse branch's."""

    needs = ("fine_features",)
    provides = GEOMETRY

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.coarse = GaussianTokenizer(channels)
        self.fine = FineBranch(channels)
        self.fuse_tokens = conv(2 * channels, channels, 1)
        self.fuse_opacity = conv(2, 1, 1)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        coarse_tokens, coarse = self.coarse(features, context)
        fine_tokens, fine = self.fine(features, context)
        opacity = in_float32(self.fuse_opacity, torch.cat([coarse["opacity"], fine["opacity"]], 1)).sigmoid()
        return F.gelu(self.fuse_tokens(torch.cat([coarse_tokens, fine_tokens], 1))), coarse | {"opacity": opacity}
