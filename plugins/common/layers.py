"""Layers that several models use. Their global statistics hold across the tiles of a photo."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Maps, Prior, register, whole_photo

LUMA = (0.299, 0.587, 0.114)


def luminance(image: Tensor) -> Tensor:
    """[B,3,H,W] to the Y of BT.601, [B,1,H,W]."""
    return image[:, :1] * LUMA[0] + image[:, 1:2] * LUMA[1] + image[:, 2:] * LUMA[2]


def in_float32(layer: Callable[[Tensor], Tensor], features: Tensor) -> Tensor:
    """Outside mixed precision, for a layer whose small differences bfloat16 would round away."""
    with torch.autocast(features.device.type, enabled=False):
        return layer(features.to(torch.promote_types(features.dtype, torch.float32)))


def resize(image: Tensor, like: Tensor) -> Tensor:
    """Bilinear, with unaligned corners, to the height and width of `like`."""
    if not torch.compiler.is_exporting() and image.shape[2:] == like.shape[2:]:
        return image
    return F.interpolate(image, like.shape[2:], mode="bilinear")


def average(features: Tensor) -> Tensor:
    """[B,C,H,W] to [B,C,1,1], by rows first, which is quicker and rounds less than one long sum."""
    return features.permute(0, 2, 3, 1).mean(1).mean(1)[..., None, None]


def global_mean(features: Tensor) -> Tensor:
    return whole_photo(lambda: average(features))


def to_tokens(features: Tensor) -> Tensor:
    """[B,C,H,W] to [B,HW,C] in row order, which costs nothing when channels are last in memory."""
    return features.flatten(2).transpose(1, 2)


def to_grid(tokens: Tensor, like: Tensor) -> Tensor:
    return tokens.reshape(like.shape[0], *like.shape[2:], -1).permute(0, 3, 1, 2)


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, **options: object) -> nn.Conv2d:
    """A convolution padded to keep the size, or to divide it by the stride."""
    dilation = options.get("dilation", 1)
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 * dilation, **options)  # type: ignore[arg-type,operator]


class InstanceNorm(nn.Module):
    """Instance norm without parameters. Unlike torch's, it keeps channels last in memory.

    Without gradients it overwrites its input, since fresh memory costs more than the arithmetic.
    """

    def forward(self, features: Tensor) -> Tensor:
        wide, training = features.float(), torch.is_grad_enabled()
        centred = wide - global_mean(wide) if training else wide.sub_(global_mean(wide))
        scale = whole_photo(lambda: (average(centred * centred) + 1e-5).rsqrt())
        return (centred * scale if training else centred.mul_(scale)).to(features.dtype)


@register()
class SqueezeExcitation(Prior):
    """Channel attention from the channels' means (Hu et al., 2018)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 16, 8)
        self.excite = nn.Sequential(
            nn.Linear(channels, hidden, bias=False), nn.ReLU(), nn.Linear(hidden, channels, bias=False)
        )

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return features * self.excite(global_mean(features).flatten(1)).sigmoid()[..., None, None], {}


@register()
class ResidualBlock(Prior):
    """Two 3x3 convolutions added to their input: the plain block that the papers' baselines use."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv(channels, channels), nn.GELU(), conv(channels, channels))

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return features + self.body(features), {}
