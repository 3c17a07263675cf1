"""PSNR and SSIM in RGB, for batches [B,C,H,W] in [0, 1]. Each gives a value an image."""

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.ops.filters import gaussian_kernel

SSIM_WINDOW, SSIM_SIGMA = 11, 1.5
SSIM_C1, SSIM_C2 = 0.01**2, 0.03**2


def psnr(output: Tensor, target: Tensor) -> Tensor:
    """Identical images score 80 dB, as in pyiqa, so that a mean stays finite."""
    return -10 * torch.log10((output - target).square().mean((1, 2, 3)) + 1e-8)


def ssim_terms(output: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """The luminance and contrast-structure maps of Wang et al. (2004), without padding."""
    down, across = (
        gaussian_kernel(min(SSIM_WINDOW, side), SSIM_SIGMA, output.device).to(output) for side in output.shape[2:]
    )
    with torch.autocast(output.device.type, enabled=False):  # variances are differences of near numbers
        x, y = output - 0.5, target - 0.5
        # Channels last, in one call, is the form that a CPU filters quickly.
        moments = torch.cat([x, y, x * x + y * y, x * y], 1).contiguous(memory_format=torch.channels_last)
        count = moments.shape[1]
        moments = F.conv2d(moments, down.view(-1, 1).repeat(count, 1, 1, 1), groups=count)
        moments = F.conv2d(moments, across.view(1, -1).repeat(count, 1, 1, 1), groups=count)
    mean_x, mean_y, squares, product = moments.chunk(4, 1)
    structure = (2 * (product - mean_x * mean_y) + SSIM_C2) / (squares - mean_x**2 - mean_y**2 + SSIM_C2)
    mean_x, mean_y = mean_x + 0.5, mean_y + 0.5
    return (2 * mean_x * mean_y + SSIM_C1) / (mean_x**2 + mean_y**2 + SSIM_C1), structure


def ssim(output: Tensor, target: Tensor) -> Tensor:
    """As pyiqa's `ssimc`, which counts a negative structure term as 0."""
    luminance, structure = ssim_terms(output, target)
    return (luminance * structure.relu()).mean((1, 2, 3))
