"""Self-attention between tokens, with the Gaussian bias of Eq. 15-20 or without."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Count, Maps, Prior, Share, ZooError, register, whole_photo

from ..common.layers import resize, to_grid, to_tokens
from .figures import ellipses, splatted_field
from .geometry import affinity

BIAS_ELEMENTS = 2**20  # of one chunk of queries by all keys, which bounds the memory
MIN_CHUNK = 64
TILE_KEYS = 6000  # a tile attends to at most so many of the photo's tokens
MAX_TEMPERATURE = 2.0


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
        maps = self.figures(queries, keys, features, context) if "explaining" in context else {}
        return to_grid(self.dropout(self.projection(attended)), features), maps

    def figures(
        self, queries: Tensor, keys: Tensor, features: Tensor, context: Context, bias: Tensor | int = 0
    ) -> Maps:
        """`attention`: how the token in the middle shares its attention out, as a mean over the heads."""
        logits = queries[:, :, _middle(features)] @ keys.mT / queries.shape[3] ** 0.5 + bias
        return {"attention": logits.softmax(3).mean(1).unflatten(2, features.shape[2:])}


@register()
class GaussianBiasAttention(SelfAttention):
    """Eq. 18-20: attention drawn to the tokens under a query's Gaussian, in memory linear in tokens."""

    needs = ("centres", "inverse_covariances")

    def __init__(self, channels: int, heads: Count = 4, dropout: Share = 0.0) -> None:
        super().__init__(channels, heads, dropout)
        self.temperature = nn.Parameter(torch.zeros(heads))
        self.blend = nn.Parameter(torch.tensor(-1.0))

    def _bias_terms(self, features: Tensor, context: Context) -> tuple[Tensor, Tensor, Tensor]:
        centres, inverse_covariances = (to_tokens(resize(context[name], features)).float() for name in self.needs)
        strength = self.blend.sigmoid() * F.softplus(self.temperature).clamp(max=MAX_TEMPERATURE)
        return centres, inverse_covariances, strength[:, None, None]

    def figures(
        self, queries: Tensor, keys: Tensor, features: Tensor, context: Context, bias: Tensor | int = 0
    ) -> Maps:
        centres, inverse_covariances, strength = self._bias_terms(features, context)
        bias = (
            strength
            * affinity(centres[:, _middle(features)], inverse_covariances[:, _middle(features)], centres)[:, None]
        )
        places, conics = (context[name] for name in self.needs)
        field = splatted_field(places, conics, context.get("opacity", torch.ones_like(places[:, :1])))
        maps = {"ellipses": ellipses(context["image"], places, conics), "splatted_field": field}
        return maps | super().figures(queries, keys, features, context, bias)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, features: Tensor, context: Context) -> Tensor:
        centres, inverse_covariances, strength = self._bias_terms(features, context)
        others = whole_photo(lambda: centres, _thinned)

        def chunk(queries: Tensor, centres: Tensor, inverse_covariances: Tensor) -> Tensor:
            bias = strength * affinity(centres, inverse_covariances, others)[:, None]
            return F.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype))

        if torch.compiler.is_exporting():
            return chunk(queries, centres, inverse_covariances)
        size = max(BIAS_ELEMENTS // keys.shape[2], MIN_CHUNK)
        run = _recomputed(chunk) if torch.is_grad_enabled() and queries.shape[2] > size else chunk
        # Filled in place: small results kept between the large biases would fragment the heap by gigabytes.
        attended = torch.empty_like(queries)
        for part in (slice(start, start + size) for start in range(0, queries.shape[2], size)):
            attended[:, :, part] = run(queries[:, :, part], centres[:, part], inverse_covariances[:, part])
        return attended


def _middle(features: Tensor) -> slice:
    height, width = features.shape[2:]
    return slice(index := height // 2 * width + width // 2, index + 1)


def _thinned(tokens: Tensor) -> Tensor:
    step = -(-tokens.shape[-2] // TILE_KEYS) | 1  # odd, so that it does not keep to a few columns
    return tokens[..., ::step, :].contiguous()


def _recomputed(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Otherwise autograd would keep every chunk's logits, and memory would be quadratic after all."""
    from torch.utils.checkpoint import checkpoint

    return lambda *tensors: checkpoint(function, *tensors, use_reentrant=False)
