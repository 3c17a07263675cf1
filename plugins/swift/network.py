"""Swift: every global decision comes from a thumbnail, so a photo of any size is tiled exactly."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Backbone, ChainSlot, Context, Count, Maps, Prior, Share, Slot, Tiling, register
from zoo.ops import bilinear_weights

from ..common.layers import conv
from .guide import Guide, double, halved, relu_conv

CURVE = 7  # channels: RGB gain, RGB offset, and the shoulder
HINTS = 8  # channels that the guide hands to the detail network
MAX_LOG_GAIN = 5.0


def tone(image: Tensor, gain: Tensor, offset: Tensor, shoulder: Tensor) -> Tensor:
    """(g x + o) / (1 + s x). With s = 0 it inverts haze; with s = g - 1, white stays white."""
    return torch.addcmul(offset, gain, image) / (shoulder * image + 1)


def sample_window(maps: Tensor, window: Tensor, height: int, width: int) -> Tensor:
    """Bilinear samples [B,C,height,width] of the `window` of maps that span the photo, as two matrix products."""

    def weights(start: Tensor, extent: Tensor, count: int, cells: int) -> Tensor:
        shares = start[:, None] + extent[:, None] * ((torch.arange(count, device=maps.device) + 0.5) / count)
        return bilinear_weights(shares, torch.arange(cells, device=maps.device))

    left, top, across, down = window.unbind(1)
    with torch.autocast(maps.device.type, enabled=False):
        tall = weights(top, down, height, maps.shape[2])[:, None] @ maps.float().contiguous()
        wide = tall.flatten(1, 2) @ weights(left, across, width, maps.shape[3]).mT
    return wide.unflatten(1, (maps.shape[1], height))


def pixel_shuffle(features: Tensor) -> Tensor:
    """[B,12,h,w] to [B,3,2h,2w]."""
    if not torch.compiler.is_exporting():
        return F.pixel_shuffle(features, 2)
    # ONNX Runtime's DepthToSpace moves one number at a time; a product with a permutation matrix is far quicker.
    batch, _, height, width = features.shape
    rows = torch.eye(12).to(features).view(12, 3, 2, 2).permute(2, 0, 3, 1).flatten(2)  # [row, channel, column and RGB]
    return (
        (features.permute(0, 2, 3, 1)[:, :, None] @ rows).reshape(batch, 2 * height, 2 * width, 3).permute(0, 3, 1, 2)
    )


class Detail(nn.Module):
    """A U-Net at 1/2, 1/4 and 1/8 scale that removes noise and sharpens the smooth maps at edges."""

    def __init__(self, width: int) -> None:
        super().__init__()
        half, quarter, eighth = width, 2 * width, 3 * width
        self.stem = nn.Conv2d(3, half, 4, 2, 1)
        self.encode_half = relu_conv(half, half)
        self.to_quarter = conv(half, quarter, stride=2)
        self.hints = conv(HINTS, quarter, 1)
        self.encode_quarter = relu_conv(quarter, quarter)
        self.eighth = nn.Sequential(relu_conv(quarter, eighth, stride=2), relu_conv(eighth, eighth))
        self.from_eighth = conv(eighth, quarter)
        self.decode_quarter = nn.Sequential(relu_conv(quarter, quarter), conv(quarter, half))
        self.decode_half = relu_conv(half, half)
        self.output = conv(half, 12)
        with torch.no_grad():
            for parameter in self.output.parameters():
                parameter.mul_(0.1)

    def forward(self, image: Tensor, hints: Tensor) -> Tensor:
        """[B,3,H,W] and hints at 1/4 scale, to a correction [B,3,H,W]."""
        stem = self.stem(image)
        half = self.encode_half(stem)
        quarter = self.encode_quarter(self.to_quarter(half).add_(self.hints(hints)).relu_())
        quarter = double(self.from_eighth(self.eighth(quarter))).add_(quarter)
        half = self.decode_half(double(self.decode_quarter(quarter)).add_(half))
        # The stem's linear features pass straight on, so that smoothing is easy to learn.
        return pixel_shuffle(self.output(half + stem))


@register()
class Swift(Backbone):
    """A guide predicts a smooth tone curve for each part of the photo, and a small U-Net mends the detail.

    `pivot` is about the level that the gain leaves in place: black for darkness, the airlight for haze.
    `prior` works on the guide's features, with the thumbnail as its `image`. The maps `need`, `gain`,
    `offset` and `preview` span the whole photo; `need` scales every change, and is near 0 for a good photo.
    `histogram` also gives the guide the photo's histograms.
    """

    multiple = 8
    thumbnail = 128
    tiling = Tiling(size=640, whole=768, margin=48, blend=0)

    def __init__(
        self, width: Count = 16, pivot: Share = 0.0, prior: Slot[Prior] = ChainSlot(), histogram: bool = False
    ) -> None:
        super().__init__()
        self.pivot = pivot
        self.guide = Guide(CURVE + HINTS, 4, prior, histogram)
        self.detail = Detail(width)

    def decide(self, context: Context) -> Maps:
        thumbnail = context["thumbnail"]
        raw, scalars, maps = self.guide(thumbnail, {**context, "image": thumbnail})
        need, pivot = (2 * scalars[:, :1].float() + 2).sigmoid(), self.pivot * (1 + 0.2 * scalars[:, 1:].float())
        log_gain, black, shoulder, hints = raw.float().contiguous().split([3, 3, 1, HINTS], 1)
        gain = (need * MAX_LOG_GAIN * (log_gain / 3).tanh()).exp()
        offset = pivot * (1 - gain) + need * 0.1 * black * gain.sqrt()
        shoulder = (2 * shoulder - 1 - 4 * self.pivot).sigmoid() * (gain.mean(1, keepdim=True) - 1)
        curve = (F.interpolate(part, scale_factor=2.0, mode="bilinear") for part in (gain, offset, shoulder))
        shown = {
            "need": need,
            "gain": gain,
            "offset": offset,
            "preview": tone(halved(thumbnail, torch.add) / 4, *curve),
        }
        return maps | shown | {"_shoulder": shoulder, "_hints": hints}

    def predict(self, image: Tensor, context: Context) -> tuple[Tensor, Maps]:
        window, (height, width) = context["window"], image.shape[2:]
        # Arithmetic on three channels is quickest plane by plane, and convolutions with the channels last.
        curve = (sample_window(context[name], window, height, width) for name in ("gain", "offset", "_shoulder"))
        lit = tone(image.contiguous(), *curve).contiguous(memory_format=torch.channels_last)
        hints = sample_window(context["_hints"], window, height // 4, width // 4)
        correction = self.detail(4 * lit - 2, hints.contiguous(memory_format=torch.channels_last))
        return torch.addcmul(lit, correction, context["need"] / 4), {}
