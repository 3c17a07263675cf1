"""The kernels as one differentiable torch function."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from zoo import Camera

from .compiling import workers
from .compositing import CHANNELS, bin_splats, composite, composite_backward, gather_shares
from .projection import DEPTH, FIELDS, OPACITY, flatten, project, project_backward


def _arrays(tensors: tuple[Tensor, ...]) -> tuple[np.ndarray, ...]:
    return tuple(each.detach().float().contiguous().numpy() for each in tensors)


class Rasterise(torch.autograd.Function):
    """A camera and a `Gaussians`' tensors, to colour [3,H,W], and the weighted sums [H,W] of depth and of 1."""

    @staticmethod
    def forward(ctx: Any, camera: Camera, *gaussians: Tensor) -> tuple[Tensor, ...]:
        view, splats = flatten(camera), np.zeros((len(gaussians[0]), FIELDS), np.float32)
        project(_arrays(gaussians), view, splats, workers())
        seen = np.flatnonzero(splats[:, OPACITY])
        # Positive floats sort as their bits do. With the index below them, ties keep their order, as in gsplat.
        order = np.sort(splats[seen, DEPTH].view(np.int32).astype(np.int64) << 32 | seen).astype(np.int32)
        bins = bin_splats(splats, order, camera.height)
        picture = torch.empty(CHANNELS, camera.height, camera.width, dtype=torch.float32)
        composite(*bins, picture.numpy(), workers())
        ctx.save_for_backward(picture, *gaussians)
        ctx.arrays = view, splats, order, bins
        return picture[:3], picture[3], picture[4]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, g_colour: Tensor, g_depth: Tensor, g_alpha: Tensor) -> tuple[Tensor | None, ...]:
        view, splats, order, (ordered, members, starts) = ctx.arrays
        picture, *gaussians = _arrays(ctx.saved_tensors)
        g_picture = torch.cat([g_colour, g_depth[None], g_alpha[None]]).contiguous().numpy()
        shares, g_splats = np.empty((len(members), FIELDS), np.float32), np.zeros_like(splats)
        composite_backward(ordered, members, starts, picture, g_picture, shares, workers())
        gather_shares(shares, order[members], g_splats)
        gradients = tuple(torch.zeros(each.shape, dtype=torch.float32) for each in gaussians)
        project_backward(tuple(gaussians), view, splats, g_splats, _arrays(gradients), workers())
        return None, *gradients
