"""Adam on only the Gaussians that a view saw, as in Taming 3DGS (Mallick et al., 2024)."""

import torch
from torch import Tensor

# With these betas, moments that start at zero need no correction, so no count of steps is kept.
BETAS = 0.9, 0.99
EPSILON = 1e-15


def sparse_adam(values: Tensor, gradient: Tensor, moments: tuple[Tensor, Tensor], rates: Tensor, seen: Tensor) -> None:
    """One step, in place, on the rows of `values` [N,C] that are `seen` [N], with a rate for each column."""
    if values.is_cpu:
        from .cpu.adam import step_rows

        step_rows(values, gradient, moments, rates, seen)
    else:
        plain_sparse_adam(values, gradient, moments, rates, seen)


def plain_sparse_adam(
    values: Tensor, gradient: Tensor, moments: tuple[Tensor, Tensor], rates: Tensor, seen: Tensor
) -> None:
    (exp_avg, exp_avg_sq), weight = moments, seen[:, None].to(values)
    exp_avg.lerp_(gradient, (1 - BETAS[0]) * weight)
    exp_avg_sq.lerp_(gradient.square(), (1 - BETAS[1]) * weight)
    values.sub_(weight * rates.to(values) * exp_avg / (torch.sqrt(exp_avg_sq) + EPSILON))
