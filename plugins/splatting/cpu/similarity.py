"""L1 and D-SSIM with their gradient in one pass. `ssim_terms` is its plain twin.

A plane is handled as one flat row, in which a step down is a step of the picture's width.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from zoo.ops import SSIM_C1, SSIM_C2, SSIM_SIGMA, SSIM_WINDOW, gaussian_kernel

from .compiling import kernel, parallel, workers
from .lanes import WIDTH, choose, counting, filled, load, store, total

TAPS = tuple(gaussian_kernel(SSIM_WINDOW, SSIM_SIGMA).tolist())
HALO = SSIM_WINDOW - 1
STRIP = 96  # rows that a worker takes at once, so that its planes stay in the cache


@kernel
def _blur(plane: Any, start: int, count: int, width: int) -> None:
    """In place: each of `count` values from `start` becomes the mean of the window whose first pixel it is."""
    for step, stop in ((width, start + count + HALO), (1, start + count)):
        for at in range(start, stop, WIDTH):
            mean = load(plane, at + HALO // 2 * step) * TAPS[HALO // 2]
            for tap in range(HALO // 2):
                mean += (load(plane, at + tap * step) + load(plane, at + (HALO - tap) * step)) * TAPS[tap]
            store(plane, at, mean)


@kernel
def _strip(output: Any, target: Any, top: int, bottom: int, share: float, gradient: Any) -> float:
    """The loss that rows `top` to `bottom` of a plane [H,W] add; their gradient is written."""
    height, width = output.shape
    first, last = max(top - HALO, 0), min(bottom, height - HALO)  # the rows of the windows that touch the strip
    lead, pixels, windows = HALO * width + HALO, (last + HALO - first) * width, (last - first) * width
    size = 2 * lead + pixels + 4 * WIDTH
    planes = np.zeros((7, size), np.float32)
    x, y, mean_x, mean_y, squares, product, whole = planes
    for row in range(first, last + HALO):
        for column in range(width):
            n = np.uint64((row - first) * width + column)  # unsigned, so that the loop vectorises
            x[n], y[n], whole[n] = output[row, column] - 0.5, target[row, column] - 0.5, column < width - HALO
    whole[windows:] = 0
    for at in range(0, pixels, WIDTH):
        a, b = load(x, at), load(y, at)
        store(mean_x, lead + at, a)
        store(mean_y, lead + at, b)
        store(squares, lead + at, a * a + b * b)
        store(product, lead + at, a * b)
    for plane in range(2, 6):
        _blur(planes[plane], lead, windows, width)

    scale = -share / ((height - HALO) * (width - HALO))
    for at in range(0, size - lead - WIDTH, WIDTH):
        a, b, counted = load(mean_x, lead + at), load(mean_y, lead + at), load(whole, at)
        contrast = 1 / choose(counted, 0, load(squares, lead + at) - a * a - b * b + SSIM_C2, 1)
        structure = (2 * (load(product, lead + at) - a * b) + SSIM_C2) * contrast
        level_a, level_b = a + 0.5, b + 0.5
        level = 1 / (level_a * level_a + level_b * level_b + SSIM_C1)
        luminance = (2 * level_a * level_b + SSIM_C1) * level
        g_product = 2 * scale * counted * luminance * contrast
        g_luminance = 2 * scale * counted * structure * level * (level_b - luminance * level_a)
        store(mean_x, lead + at, g_luminance + g_product * (structure * a - b))
        store(squares, lead + at, g_product * structure)
        store(product, lead + at, g_product)
        store(mean_y, at, counted * luminance * structure)
    similarity = np.sum(mean_y[(top - first) * width : windows].astype(np.float64)) if last > top else 0.0

    # The windows that hold a pixel are those that start up to HALO before it, which `lead` makes room for.
    start, count = (top - first) * width, (bottom - top) * width
    for plane in (2, 4, 5):
        _blur(planes[plane], start, count, width)
    l1_slope, distance = (1 - share) / (height * width), filled(0)
    for at in range(start, start + count, WIDTH):
        a, b = load(x, at), load(y, at)
        sign = choose(a, b, 1, choose(b, a, -1, 0))
        store(y, at, load(mean_x, at) - load(squares, at) * a + load(product, at) * b + sign * l1_slope)
        distance += choose(start + count - at, counting(), sign * (a - b), 0)
    for row in range(top, bottom):
        for column in range(width):
            gradient[row, column] = y[np.uint64((row - first) * width + column)]
    return l1_slope * total(distance) + scale * similarity


@parallel
def _compare(output: Any, target: Any, share: float, gradient: Any, losses: Any, workers: int) -> None:
    height, strips = output.shape[1], losses.shape[1]
    for worker in prange(workers):
        for task in range(worker, losses.size, workers):
            plane, strip = task // strips, task % strips
            top, bottom = height * strip // strips, height * (strip + 1) // strips
            losses[plane, strip] = _strip(output[plane], target[plane], top, bottom, share, gradient[plane])


class Compare(torch.autograd.Function):
    """(1 - share) L1 + share (1 - SSIM) of planes [P,H,W], with a gradient for the first only."""

    @staticmethod
    def forward(ctx: Any, output: Tensor, target: Tensor, share: float) -> Tensor:
        planes = [tensor.detach().float().contiguous().numpy() for tensor in (output, target)]
        gradient = torch.empty(output.shape, dtype=torch.float32)
        losses = np.empty((len(output), -(-output.shape[1] // STRIP)))
        _compare(*planes, share, gradient.numpy(), losses, workers())
        ctx.save_for_backward(gradient)
        return output.new_tensor(share + losses.sum() / len(output))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, g_loss: Tensor) -> tuple[Tensor, None, None]:
        (gradient,) = ctx.saved_tensors
        return gradient * (g_loss / len(gradient)), None, None
