"""The kernels as one differentiable torch function."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from zoo import Camera

from .binning import bin_splats, gather_shares
from .compiling import workers
from .compositing import CHANNELS, composite, composite_backward
from .lanes import WIDTH
from .projection import FIELDS, flatten, project, project_backward


def _arrays(tensors: tuple[Tensor, ...]) -> tuple[np.ndarray, ...]:
    return tuple(tensor.detach().float().contiguous().numpy() for tensor in tensors)


class Rasterise(torch.autograd.Function):
    """A camera and a `Gaussians`' tensors, to colour [3,H,W], and the weighted sums [H,W] of depth and of 1."""

    @staticmethod
    def forward(ctx: Any, camera: Camera, *gaussians: Tensor) -> tuple[Tensor, ...]:
        view, splats = flatten(camera), np.zeros((len(gaussians[0]), FIELDS), np.float32)
        project(_arrays(gaussians), view, splats, workers())
        bins = bin_splats(splats, camera.height, workers())
        picture = torch.empty(CHANNELS, camera.height, camera.width, dtype=torch.float32)
        composite(bins.splats, bins.members, bins.starts, picture.numpy(), workers())
        ctx.save_for_backward(picture, *gaussians)
        ctx.arrays = view, splats, bins
        return picture[:3], picture[3], picture[4]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, g_colour: Tensor, g_depth: Tensor, g_alpha: Tensor) -> tuple[Tensor | None, ...]:
        view, splats, bins = ctx.arrays
        picture, *gaussians = _arrays(ctx.saved_tensors)
        g_picture = torch.cat([g_colour, g_depth[None], g_alpha[None]]).contiguous().numpy()
        shares = torch.empty(len(bins.members), WIDTH, dtype=torch.float32).numpy()
        composite_backward(bins.splats, bins.members, bins.starts, picture, g_picture, shares, workers())
        g_splats = np.zeros_like(splats)
        gather_shares(shares, bins.first_shares, bins.order, g_splats, workers())
        gradients = tuple(torch.zeros(array.shape, dtype=torch.float32) for array in gaussians)
        project_backward(tuple(gaussians), view, splats, g_splats, _arrays(gradients), workers())
        return None, *gradients
