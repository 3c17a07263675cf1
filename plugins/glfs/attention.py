"""Self-attention between tokens, with the Gaussian bias of Eq. 15-20 or without."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Prior, ZooError, register, whole_photo
from zoo.interfaces.prior import Context, Maps
from zoo.slots import Count, Share

from ..common.layers import resize, to_grid, to_tokens

BIAS_ELEMENTS = 2**20  # of one chunk of queries by all keys, which bounds the memory
MIN_CHUNK = 64
TILE_KEYS = 6000  # a tile attends to at most so many of the photo's tokens
MAX_DISTANCE, MAX_TEMPERATURE = 20.0, 2.0


def affinity(centres: Tensor, inverse_covariances: Tensor, others: Tensor) -> Tensor:
    """Eq. 16-17: [B,n,2] and [B,n,3] of the queries, and [B,N,2] of the keys, to [B,n,N].

    The quadratic form is expanded in powers of the key's position, which makes it one matrix product.
    """
    (x, y), (a, b, c), (u, v) = centres.unbind(2), inverse_covariances.unbind(2), others.unbind(2)
    along_x, along_y = a * x + b * y, b * x + c * y
    terms = torch.stack([a, 2 * b, c, -2 * along_x, -2 * along_y, x * along_x + y * along_y], 2)
    powers = torch.stack([u * u, u * v, v * v, u, v, torch.ones_like(u)], 1)
    with torch.autocast(centres.device.type, enabled=False):
        return ((-0.5 * terms) @ powers).clamp(-MAX_DISTANCE / 2, 0.0).exp()


@register()
class SelfAttention(Prior):
    """Plain multi-head attention between positions. It returns the attended features, with no residual."""

    def __init__(self, channels: int, heads: Count = 4, dropout: Share = 0.0) -> None:
        super().__init__()
        if channels % heads:
            raise ZooError(f"{channels} channels cannot be shared among {heads} heads; choose a divisor")
        self.heads = heads
        self.qkv = nn.Linear(channels, 3 * channels)
        self.projection = nn.Linear(channels, channels)
        self.dropout = nn.Dropout(dropout)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, features: Tensor, context: Context) -> Tensor:
        """Each [B,heads,N,d] to the same."""
        return F.scaled_dot_product_attention(queries, keys, values)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        queries, keys, values = self.qkv(to_tokens(features)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        keys, values = whole_photo(lambda: keys, _thinned), whole_photo(lambda: values, _thinned)
        attended = self.attend(queries, keys, values, features, context).transpose(1, 2).flatten(2)
        return to_grid(self.dropout(self.projection(attended)), features), {}


@register()
class GaussianBiasAttention(SelfAttention):
    """Eq. 18-20: attention drawn to the tokens under a query's Gaussian, in memory linear in tokens."""

    needs = ("centres", "inverse_covariances")

    def __init__(self, channels: int, heads: Count = 4, dropout: Share = 0.0) -> None:
        super().__init__(channels, heads, dropout)
        self.temperature = nn.Parameter(torch.zeros(heads))
        self.blend = nn.Parameter(torch.tensor(-1.0))

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, features: Tensor, context: Context) -> Tensor:
        centres, inverse_covariances = (to_tokens(resize(context[name], features)).float() for name in self.needs)
        others = whole_photo(lambda: centres, _thinned)
        strength = (self.blend.sigmoid() * F.softplus(self.temperature).clamp(max=MAX_TEMPERATURE))[:, None, None]

        def chunk(queries: Tensor, centres: Tensor, inverse_covariances: Tensor) -> Tensor:
            bias = strength * affinity(centres, inverse_covariances, others)[:, None]
            return F.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype))

        if torch.compiler.is_exporting():
            return chunk(queries, centres, inverse_covariances)
        size = max(BIAS_ELEMENTS // keys.shape[2], MIN_CHUNK)
        parts = zip(queries.split(size, 2), centres.split(size, 1), inverse_covariances.split(size, 1), strict=True)
        run = _recomputed(chunk) if torch.is_grad_enabled() and queries.shape[2] > size else chunk
        return torch.cat([run(*part) for part in parts], 2)


def _thinned(tokens: Tensor) -> Tensor:
    step = -(-tokens.shape[-2] // TILE_KEYS) | 1  # odd, so that it does not keep to a few columns
    return tokens[..., ::step, :].contiguous()


def _recomputed(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Otherwise autograd would keep every chunk's logits, and memory would be quadratic after all."""
    from torch.utils.checkpoint import checkpoint

    return lambda *tensors: checkpoint(function, *tensors, use_reentrant=False)
