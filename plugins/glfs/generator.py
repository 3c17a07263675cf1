"""The GLFS generator (Fig. 1A)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Backbone, Chain, Context, Count, Maps, Prior, Share, Slot, register

from ..common.layers import InstanceNorm, SqueezeExcitation, conv, in_float32, to_grid, to_tokens
from .block import GSViTBlock
from .field import GainInjection, GaussianIlluminationField
from .tokenizer import MultiScaleGaussianTokenizer


def normed(convolution: nn.Module, activation: type[nn.Module] = nn.GELU) -> nn.Module:
    return nn.Sequential(convolution, InstanceNorm(), activation())


def initialise(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
            nn.init.normal_(layer.weight, std=0.02)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


class DecoderStage(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.up = normed(conv(inputs, outputs))
        self.attention = SqueezeExcitation(outputs)
        self.refine = normed(conv(outputs, outputs))

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        features = self.up(F.interpolate(features, scale_factor=2, mode="bilinear")) + skip
        return self.refine(self.attention(features, {})[0])


@register()
class GLFS(Backbone):
    """Encoder (Eq. 5), tokenizer (Eq. 6), GS-ViT blocks, field (Eq. 7), decoder and gated residual (Eq. 29).

    Tokens have 4 x `width` channels, at 1/8 scale. The tokenizer alone is given `fine_features`.
    """

    multiple = 8
    minimum = 16
    supplies = ("fine_features",)

    def __init__(
        self,
        width: Count = 64,
        depth: Count = 4,
        heads: Count = 4,
        dropout: Share = 0.1,
        drop_path: Share = 0.1,
        tokenizer: Slot[Prior] = Slot(MultiScaleGaussianTokenizer),
        block: Slot[Prior] = Slot(GSViTBlock),
        field: Slot[Prior] = Slot(GaussianIlluminationField),
        injection: Slot[Prior] = Slot(GainInjection),
    ) -> None:
        super().__init__()
        tokens = 4 * width
        widths = [(width, 2 * width), (2 * width, tokens), (tokens, tokens)]
        self.encoder = nn.ModuleList([normed(conv(3, width, 7, padding_mode="reflect"))])
        self.encoder.extend(normed(conv(finer, coarser, stride=2)) for finer, coarser in widths)
        self.tokenizer = tokenizer.build(channels=tokens)
        self.blocks = Chain(
            block.build(channels=tokens, heads=heads, dropout=dropout, drop_path=drop_path * i / max(depth - 1, 1))
            for i in range(depth)
        )
        self.norm = nn.LayerNorm(tokens)
        self.field = field.build(channels=tokens)
        self.decoder = nn.ModuleList(DecoderStage(coarser, finer) for finer, coarser in reversed(widths))
        self.injection = injection.build(channels=width)
        self.output = conv(width, 3, 7, padding_mode="reflect")
        self.residual_gate = nn.Parameter(torch.tensor(-1.5))
        initialise(self)

    def predict(self, image: Tensor, context: Context) -> tuple[Tensor, Maps]:
        signed, (stem, *stages) = 2 * image - 1, self.encoder
        skips = [features := in_float32(stem, signed)]  # a dark photo's values all lie near -1
        for stage in stages:
            skips.append(features := stage(features))
        context = {**context, "fine_features": skips[2]}
        features, maps = self.tokenizer(skips.pop(), context)
        features, made = self.blocks(features, context | maps)
        maps |= made
        features, made = self.field(to_grid(self.norm(to_tokens(features)), features), context | maps)
        maps |= made
        for stage in self.decoder:
            features = stage(features, skips.pop())
        features, made = self.injection(features, context | maps)
        output = torch.lerp(self.output(features).float().tanh(), signed, self.residual_gate.sigmoid())
        return (output + 1) / 2, maps | made
