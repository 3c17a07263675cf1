"""Illumination-state-guided frequency gated attention (Eq. 6-8), and the baseline without frequencies."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Count, Maps, Prior, ZooError, register, whole_photo

from ..common.layers import conv, global_mean, resize, to_grid, to_tokens
from .retinex import STATE, STATE_CHANNELS

BAND_KERNELS = (3, 5, 7)


@register()
class IlluminationAttention(Prior):
    """Eq. 8: attention between channels, on values gated by the state. It adds no residual.

    Queries and keys are normalised over the pixels, so that the logits do not grow with the image, and
    a learned temperature stands for 1/sqrt(d).
    """

    needs = (STATE,)

    def __init__(self, channels: int, heads: Count = 1) -> None:
        super().__init__()
        if channels % heads:
            raise ZooError(f"{channels} channels cannot be shared among {heads} heads; choose a divisor")
        self.heads = heads
        self.query, self.key, self.value = (nn.Linear(channels, channels, bias=False) for _ in range(3))
        self.temperature = nn.Parameter(torch.ones(heads, 1, 1))
        self.gate = conv(STATE_CHANNELS, channels, 1)
        self.projection = nn.Linear(channels, channels)

    def modulate(self, values: Tensor, state: Tensor) -> Tensor:
        return values

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        tokens, state = to_tokens(features), resize(context[STATE], features)
        gated = self.modulate(to_grid(self.value(tokens), features), state) * (1 + self.gate(state))
        # Attention and projection are both C x C, so the pixels meet their product only.
        by_head = self.projection.weight.unflatten(1, (self.heads, -1)).transpose(0, 1)
        mixing = (by_head @ self._attention(tokens)).transpose(2, 3).flatten(1, 2)
        return to_grid(torch.baddbmm(self.projection.bias, to_tokens(gated), mixing), features), {}

    def _attention(self, tokens: Tensor) -> Tensor:
        """[B,heads,d,d]. K Q^T is W_k (X^T X) W_q^T, so queries and keys are never made for each pixel."""
        with torch.autocast(tokens.device.type, enabled=False):
            tokens = tokens.float()
            gram = whole_photo(lambda: tokens.transpose(1, 2) @ tokens / tokens.shape[1])[:, None]
            key, query = (layer.weight.unflatten(0, (self.heads, -1)) for layer in (self.key, self.query))
            key_scale, query_scale = (((w @ gram * w).sum(3).clamp(min=1e-12)).rsqrt() for w in (key, query))
            cosines = key @ gram @ query.transpose(1, 2) * key_scale[..., None] * query_scale[:, :, None]
            return (cosines * self.temperature).softmax(3)


@register()
class ISFGA(IlluminationAttention):
    """Eq. 6-7: the values gain three bands, each weighed by the bands' means and the local state."""

    def __init__(self, channels: int, heads: Count = 1) -> None:
        super().__init__(channels, heads)
        self.bands = nn.ModuleList(conv(channels, channels, k, groups=channels, bias=False) for k in BAND_KERNELS)
        self.from_energy = nn.Linear(len(BAND_KERNELS), len(BAND_KERNELS))
        self.from_state = conv(STATE_CHANNELS, len(BAND_KERNELS), 1)

    def modulate(self, values: Tensor, state: Tensor) -> Tensor:
        bands = [band(values) for band in self.bands]
        energy = torch.stack([global_mean(band).mean((1, 2, 3)) for band in bands], 1)
        weights = F.sigmoid(self.from_energy(energy)[..., None, None] + self.from_state(state))
        for weight, band in zip(weights.split(1, 1), bands, strict=True):
            values = values.addcmul(weight, band)
        return values
