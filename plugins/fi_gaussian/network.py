"""Fi-Gaussian's encoder, bottleneck and decoder (Eq. 1-5)."""

import torch
from torch import Tensor, nn

from zoo import Backbone, Chain, ChainSlot, Context, Count, Maps, Prior, Slot, Tiling, register

from ..common.layers import SqueezeExcitation, conv
from .figs import FiGS
from .srb import SRB

STAGES = 4


class EncoderStage(nn.Module):
    """Eq. 2."""

    def __init__(self, inputs: int, block: Slot[Prior]) -> None:
        super().__init__()
        self.down = nn.Sequential(conv(inputs, 2 * inputs, stride=2, bias=False), nn.BatchNorm2d(2 * inputs))
        self.blocks = Chain(block.build(channels=2 * inputs) for _ in range(2))

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return self.blocks(self.down(features), context)


class DecoderStage(nn.Module):
    """Eq. 4. Dense fusion is a 1x1 over the concatenation, channel attention and a residual 3x3."""

    def __init__(self, outputs: int, block: Slot[Prior]) -> None:
        super().__init__()
        self.up = nn.Sequential(conv(2 * outputs, 4 * outputs, 1), nn.PixelShuffle(2))
        self.merge = conv(2 * outputs, outputs, 1)
        self.attention = SqueezeExcitation(outputs)
        self.refine = nn.Sequential(conv(outputs, outputs), nn.GELU())
        self.block = block.build(channels=outputs)
        with torch.no_grad():  # four equal sub-pixels, so that it starts without a checkerboard
            for parameter in self.up.parameters():
                parameter.copy_(parameter[::4].repeat_interleave(4, 0))

    def forward(self, features: Tensor, skip: Tensor, context: Context) -> tuple[Tensor, Maps]:
        fused, _ = self.attention(self.merge(torch.cat([self.up(features), skip], 1)), context)
        return self.block(fused + self.refine(fused), context)


@register()
class FiGaussian(Backbone):
    """`block` stands twice in each encoder stage and once in each decoder stage; channels double at each."""

    task = "dehaze"
    multiple = 2**STAGES
    tiling = Tiling(margin=128, blend=128)

    def __init__(
        self,
        width: Count = 64,
        block: Slot[Prior] = Slot(SRB),
        bottleneck: Slot[Prior] = ChainSlot([Slot(FiGS), Slot(SRB), Slot(FiGS)]),
    ) -> None:
        super().__init__()
        widths = [width * 2**stage for stage in range(STAGES)]
        self.stem = nn.Sequential(conv(3, width), nn.GELU())
        self.encoder = nn.ModuleList(EncoderStage(channels, block) for channels in widths)
        self.bottleneck = bottleneck.build(channels=2 * widths[-1])
        self.decoder = nn.ModuleList(DecoderStage(channels, block) for channels in reversed(widths))
        self.tail = nn.Sequential(conv(width, 2 * width, 1), nn.GELU(), conv(2 * width, 3, 1))

    def predict(self, image: Tensor, context: Context) -> tuple[Tensor, Maps]:
        features, skips = self.stem(4 * image - 2), []
        maps: Maps = {}
        for stage in self.encoder:
            skips.append(features)
            features, made = stage(features, {**context, **maps})
            maps |= made
        features, made = self.bottleneck(features, {**context, **maps})
        maps |= made
        for stage in self.decoder:
            features, made = stage(features, skips.pop(), {**context, **maps})
            maps |= made
        return image + self.tail(features).tanh(), maps
