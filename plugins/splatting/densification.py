"""Two ways for Gaussians to multiply. Each takes those with the highest scores."""

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Densifier, Gaussians, register


@register()
class LongestAxisSplit(Densifier):
    """Each half is shorter, a little thinner and fainter, so that the two look about as the whole did."""

    def densify(self, gaussians: Gaussians, scores: Tensor, count: int) -> tuple[Gaussians, Tensor]:
        parents, children, sources = _family(scores, count)
        length, longest = gaussians.scales[parents].max(1)
        along = F.one_hot(longest, 3)
        shift = 0.7 * _rotated(along * length[:, None], gaussians.quaternions[parents])
        grown = gaussians.take(sources)
        for rows, side in ((parents, 1), (children, -1)):
            grown.means[rows] += side * shift
            grown.scales[rows] *= torch.exp(-0.3 * along - 0.1)
            grown.opacities[rows] *= 0.7
        return grown, sources


@register()
class CloneOrSplit(Densifier):
    """As in 3DGS: a small Gaussian is cloned, and a large one gives way to two smaller ones drawn from it.

    Large is over the median, since a scene has no unit.
    """

    def densify(self, gaussians: Gaussians, scores: Tensor, count: int) -> tuple[Gaussians, Tensor]:
        parents, children, sources = _family(scores, count)
        sizes = gaussians.scales.amax(1)
        large = sizes[parents] > sizes.median()
        grown, generator = gaussians.take(sources), torch.Generator().manual_seed(len(sources))
        for rows in (parents[large], children[large]):
            offsets = torch.randn(len(rows), 3, generator=generator).to(sizes) * grown.scales[rows]
            grown.means[rows] += _rotated(offsets, grown.quaternions[rows])
            grown.scales[rows] /= 1.6
        return grown, sources


def _family(scores: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The rows of the parents and of their children, which go last; and the source of every row."""
    parents, rows = scores.topk(count).indices, torch.arange(len(scores) + count, device=scores.device)
    return parents, rows[len(scores) :], torch.cat([rows[: len(scores)], parents])


def _rotated(vectors: Tensor, quaternions: Tensor) -> Tensor:
    w, axis = F.normalize(quaternions).split([1, 3], 1)
    return vectors + 2 * axis.cross(axis.cross(vectors, 1) + w * vectors, 1)
