"""Base-CNN of Table IV."""

from torch import Tensor, nn

from zoo import Backbone, Chain, Context, Count, Maps, Prior, Slot, register

from ..common.layers import InstanceNorm, conv, in_float32
from .generator import initialise, normed


@register()
class NormedResidualBlock(Prior):
    def __init__(self, channels: int) -> None:
        super().__init__()
        first, second = (conv(channels, channels, padding_mode="reflect") for _ in range(2))
        self.body = nn.Sequential(normed(first, nn.ReLU), second, InstanceNorm())

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return features + self.body(features), {}


@register()
class ResNetGenerator(Backbone):
    """The generator of Johnson et al. (2016) as CycleGAN uses it: `depth` blocks at 1/4 scale."""

    multiple = 4
    minimum = 8

    def __init__(self, width: Count = 64, depth: Count = 9, block: Slot[Prior] = Slot(NormedResidualBlock)) -> None:
        super().__init__()
        down = [conv(3, width, 7, padding_mode="reflect"), *(conv(w, 2 * w, stride=2) for w in (width, 2 * width))]
        up = [nn.ConvTranspose2d(2 * w, w, 3, 2, 1, 1) for w in (2 * width, width)]
        self.encoder = nn.Sequential(*(normed(layer, nn.ReLU) for layer in down))
        self.blocks = Chain(block.build(channels=4 * width) for _ in range(depth))
        self.decoder = nn.Sequential(
            *(normed(layer, nn.ReLU) for layer in up), conv(width, 3, 7, padding_mode="reflect")
        )
        initialise(self)

    def predict(self, image: Tensor, context: Context) -> tuple[Tensor, Maps]:
        features, maps = self.blocks(self.encoder[1:](in_float32(self.encoder[0], 2 * image - 1)), context)
        return (self.decoder(features).tanh() + 1) / 2, maps
