"""The pictures that GLFS's paper draws of its Gaussians. They are made only for `explain`."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .geometry import affinity

ELLIPSES = 12  # along the longer side
FIELD = 48  # tokens along the longer side, at most


def _thinned(maps: Tensor, most: int) -> Tensor:
    step = -(-max(maps.shape[2:]) // most)
    rows, columns = (slice(min(step // 2, side - 1), None, step) for side in maps.shape[2:])
    return maps[..., rows, columns].float().flatten(2).mT


def _places(like: Tensor) -> Tensor:
    """[B,H*W,2]: where each pixel is, in the Gaussians' coordinates."""
    identity = torch.eye(2, 3, device=like.device).expand(len(like), 2, 3)
    return F.affine_grid(identity, list(like.shape), align_corners=False).flatten(1, 2)


def ellipses(image: Tensor, centres: Tensor, inverse_covariances: Tensor) -> Tensor:
    """[B,3,H,W]: a grid of the Gaussians over the photo, all shrunk alike until a typical one fits its cell."""
    centres, conics = _thinned(centres, ELLIPSES), _thinned(inverse_covariances, ELLIPSES)
    conics = conics * (1.4 * ELLIPSES) ** 2 / conics[..., ::2].amin(2).median(1).values[:, None, None]
    places, ink = _places(image), torch.zeros_like(image[:, :1]).flatten(1)
    for index in range(centres.shape[1]):
        radius = (-2 * affinity(centres[:, index, None], conics[:, index, None], places)[:, 0].log()).sqrt()
        ink = ink.maximum((1.5 - (radius - 1).abs() / 0.08).clamp(0, 1))
    lit = (0.3 * image / image.mean((1, 2, 3), keepdim=True).clamp(min=1e-3)).clamp(0, 1)
    return lit.lerp(image.new_tensor([1, 0.85, 0.1]).view(3, 1, 1), ink.view_as(image[:, :1]).to(image))


def splatted_field(centres: Tensor, inverse_covariances: Tensor, opacity: Tensor) -> Tensor:
    """Eq. 3, [B,1,h,w]: the Gaussians weighted by their opacities, as a mean over them."""
    weights = _thinned(opacity, FIELD)
    grid = F.adaptive_avg_pool2d(opacity, (min(opacity.shape[2], 2 * FIELD), min(opacity.shape[3], 2 * FIELD)))
    field = weights.mT @ affinity(_thinned(centres, FIELD), _thinned(inverse_covariances, FIELD), _places(grid))
    return field.view_as(grid) / weights.shape[1]
