"""The Gaussians that GLFS lays over an image, as maps of its context.

centres: [B,2,h,w], x then y, in [-1, 1] over the photo.
inverse_covariances: [B,3,h,w], the a, b and c of [[a, b], [b, c]].
opacity: [B,1,h,w].
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Context, Maps, Prior, register

from ..common.layers import resize, to_grid, to_tokens

GEOMETRY = ("centres", "inverse_covariances", "opacity")
A_MAX = 200.0
MAX_DISTANCE = 20.0


def place_gaussians(raw: Tensor, opacity_bias: Tensor, context: Context) -> Maps:
    """Eq. 8-11: six raw channels to a valid Gaussian at each position."""
    offset, a, b, c, opacity = raw.float().split([2, 1, 1, 1, 1], 1)
    window = context["window"] if "window" in context else F.pad(offset.new_ones(1, 2), (2, 0))
    corner, extent = window[:, :2, None, None], window[:, 2:, None, None]
    height, width = raw.shape[2:]
    x, y = (torch.arange(side, device=raw.device).float() for side in (width, height))
    shares = torch.stack(torch.meshgrid(x / x[-1].clamp(min=1), y / y[-1].clamp(min=1), indexing="xy"))
    grid = 2 * (corner + shares * extent) - 1
    cell = torch.maximum(extent[:, :1] / (x[-1] + 1), extent[:, 1:] / (y[-1] + 1))
    a, c = ((F.softplus(entry) + 1).clamp(max=A_MAX) for entry in (a, c))
    return {
        "centres": grid + offset.tanh() * 2 * cell,
        "inverse_covariances": torch.cat([a, b.tanh() * (a * c).sqrt() / 2, c], 1),
        "opacity": (opacity + opacity_bias).sigmoid(),
    }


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


def positive_definite(inverse_covariances: Tensor) -> Tensor:
    """PD of Eq. 22."""
    a, b, c = inverse_covariances.split(1, 1)
    a, c = a.clamp(1.0, A_MAX), c.clamp(1.0, A_MAX)
    radius = (a * c).sqrt() / 2
    return torch.cat([a, b.clamp(-radius, radius), c], 1)


@register()
class GeometryRefinement(Prior):
    """Eq. 21-23: a small, gated correction of the Gaussians from the tokens."""

    needs = provides = GEOMETRY

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 4, 1)
        self.gate = nn.Parameter(torch.zeros(()))
        self.residual = nn.Sequential(nn.Linear(channels, hidden), nn.GELU(), nn.Linear(hidden, 6))

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        centres, inverse_covariances, opacity = (resize(context[name], features) for name in GEOMETRY)
        shift, stretch, fade = to_grid(self.residual(to_tokens(features)), features).float().split([2, 3, 1], 1)
        gate = 0.3 * self.gate.tanh()
        return features, {
            "centres": (centres + gate * 0.01 * shift.tanh()).clamp(-1, 1),
            "inverse_covariances": positive_definite(inverse_covariances + gate * 0.005 * stretch),
            "opacity": (opacity + gate * 0.02 * fade.tanh()).clamp(0, 1),
        }


@register()
class IsotropicGaussians(Prior):
    """Makes each Gaussian a circle of the same mean curvature (Table V)."""

    needs = provides = ("inverse_covariances",)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        a, b, c = context["inverse_covariances"].split(1, 1)
        mean = (a + c) / 2
        return features, {"inverse_covariances": torch.cat([mean, torch.zeros_like(b), mean], 1)}
