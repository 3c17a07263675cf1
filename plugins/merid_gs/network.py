"""MERID's 2D network: Retinex decoupling, then a U-shaped denoiser (Fig. 2a-b)."""

from collections.abc import Sequence
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from zoo import Backbone, Chain, Context, Count, Maps, Prior, Slot, register

from ..common.layers import conv, to_grid, to_tokens
from .attention import ISFGA
from .retinex import RetinexDecoupling, StateGuide


@register()
class MERIDBlock(Prior):
    """Attention, then a pre-norm feed-forward network with a depthwise 3x3, each added to its input."""

    def __init__(
        self, channels: int, heads: Count = 1, expansion: Count = 4, attention: Slot[Prior] = Slot(ISFGA)
    ) -> None:
        super().__init__()
        hidden = expansion * channels
        self.attention = attention.build(channels=channels, heads=heads)
        self.norm = nn.LayerNorm(channels)
        self.feed_forward = nn.Sequential(
            conv(channels, hidden, 1, bias=False),
            conv(hidden, hidden, groups=hidden),
            nn.GELU(),
            conv(hidden, channels, 1, bias=False),
        )

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        attended, maps = self.attention(features, context)
        features = features + attended
        return features + self.feed_forward(to_grid(self.norm(to_tokens(features)), features)), maps


class Level(nn.Module):
    """One scale of the U, holding the scales under it."""

    def __init__(self, channels: int, heads: int, counts: Sequence[int], block: Slot[Prior], bottom: Slot[Prior]):
        super().__init__()

        def blocks(slot: Slot[Prior]) -> Prior:
            return Chain(slot.build(channels=channels, heads=heads) for _ in range(counts[0]))

        self.lowest = len(counts) == 1
        self.encoder = blocks(bottom if self.lowest else block)
        if not self.lowest:
            self.down = nn.Conv2d(channels, 2 * channels, 4, 2, 1, bias=False)
            self.inner = Level(2 * channels, 2 * heads, counts[1:], block, bottom)
            self.up = nn.ConvTranspose2d(2 * channels, channels, 2, 2)
            self.merge = conv(2 * channels, channels, 1, bias=False)
            self.decoder = blocks(block)
            with torch.no_grad():  # four equal sub-pixels, so that it starts without a checkerboard
                self.up.weight.copy_(self.up.weight[..., :1, :1].clone())

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        features, maps = self.encoder(features, context)
        if self.lowest:
            return features, maps
        inner, made = self.inner(self.down(features), {**context, **maps})
        maps |= made
        features, made = self.decoder(self.merge(torch.cat([self.up(inner), features], 1)), {**context, **maps})
        return features, maps | made


@register()
class MERID(Backbone):
    """`blocks` counts the blocks at each scale, finest first. `bottleneck` replaces `block` at the coarsest."""

    def __init__(
        self,
        width: Count = 40,
        blocks: Annotated[Sequence[Count], Field(min_length=1, max_length=6)] = (1, 2, 2),
        decoupling: Slot[Prior] = Slot(RetinexDecoupling),
        guide: Slot[Prior] = Slot(StateGuide),
        block: Slot[Prior] = Slot(MERIDBlock),
        bottleneck: Slot[Prior] | None = None,
    ) -> None:
        super().__init__()
        self.multiple = 2 ** (len(blocks) - 1)
        self.decoupling = decoupling.build(channels=3)
        self.embedding = conv(3, width)
        self.guide = guide.build(channels=width)
        self.denoiser = Level(width, 1, blocks, block, bottleneck or block)
        self.output = conv(width, 3)
        with torch.no_grad():  # it starts near the lit image
            self.output.weight.mul_(0.1)

    def predict(self, image: Tensor, context: Context) -> tuple[Tensor, Maps]:
        lit, maps = self.decoupling(image, context)
        features, made = self.guide(self.embedding(lit), {**context, **maps})
        maps |= made
        features, made = self.denoiser(features, {**context, **maps})
        return lit + self.output(features), maps | made
