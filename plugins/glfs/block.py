"""The GS-ViT block (Section III-C)."""

from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Count, Maps, Prior, Share, Slot, register

from ..common.layers import conv, to_grid, to_tokens
from .attention import GaussianBiasAttention
from .geometry import GeometryRefinement

MLP_RATIO = 3


@register()
class GSViTBlock(Prior):
    """Position encoding (Eq. 14), pre-norm attention and MLP, then refinement of the Gaussians."""

    def __init__(
        self,
        channels: int,
        heads: Count = 4,
        dropout: Share = 0.0,
        drop_path: Share = 0.0,
        attention: Slot[Prior] = Slot(GaussianBiasAttention),
        refinement: Slot[Prior] = Slot(GeometryRefinement),
    ) -> None:
        super().__init__()
        self.drop_path = drop_path
        self.position = conv(channels, channels, groups=channels)
        self.attention_norm = nn.LayerNorm(channels)
        self.attention = attention.build(channels=channels, heads=heads, dropout=dropout)
        self.mlp_norm = nn.LayerNorm(channels)
        self.mlp = nn.Sequential(
            nn.Linear(channels, MLP_RATIO * channels),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(MLP_RATIO * channels, channels),
            nn.Dropout(dropout),
        )
        self.refinement = refinement.build(channels=channels)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        features = features + self.position(features)
        attended, maps = self.attention(to_grid(self.attention_norm(to_tokens(features)), features), context)
        features = features + self._dropped(attended)
        features = features + self._dropped(to_grid(self.mlp(self.mlp_norm(to_tokens(features))), features))
        features, refined = self.refinement(features, {**context, **maps})
        return features, maps | refined

    def _dropped(self, branch: Tensor) -> Tensor:
        if not (self.training and self.drop_path):
            return branch
        return branch * F.dropout(branch.new_ones(len(branch), 1, 1, 1), self.drop_path)
