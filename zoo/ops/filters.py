"""Kernels of linear filters."""

import torch
from torch import Tensor


def gaussian_kernel(size: int, sigma: float, device: torch.device | None = None) -> Tensor:
    """[size], summing to 1. It is made on `device`, since a copy from the host would make a GPU wait."""
    return torch.softmax(-((torch.arange(size, device=device) - (size - 1) / 2) ** 2) / (2 * sigma**2), 0)
