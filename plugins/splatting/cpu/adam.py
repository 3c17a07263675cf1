"""Sparse Adam in one pass over memory. `plain_sparse_adam` is its twin."""

from typing import Any

import numpy as np
from numba import prange
from torch import Tensor

from ..adam import BETAS, EPSILON
from .compiling import kernel, parallel, workers

CHUNK = 256  # rows
FIRST, SECOND, SMALL = np.float32(1 - BETAS[0]), np.float32(1 - BETAS[1]), np.float32(EPSILON)


@kernel
def _step_run(values: Any, gradient: Any, exp_avg: Any, exp_avg_sq: Any, rates: Any, start: int, stop: int) -> None:
    """On flat arrays, from `start` to `stop`; `rates` starts at `start`."""
    for offset in range(np.uint64(stop - start)):
        n = np.uint64(start) + offset  # unsigned, so that the loop vectorises
        mean = exp_avg[n] + FIRST * (gradient[n] - exp_avg[n])
        square = exp_avg_sq[n] + SECOND * (gradient[n] * gradient[n] - exp_avg_sq[n])
        exp_avg[n], exp_avg_sq[n] = mean, square
        values[n] -= rates[offset] * mean / (np.sqrt(square) + SMALL)


@parallel
def _step(values: Any, gradient: Any, exp_avg: Any, exp_avg_sq: Any, rates: Any, seen: Any, workers: int) -> None:
    columns = len(rates) // CHUNK
    for worker in prange(workers):
        for chunk in range(worker * CHUNK, len(seen), workers * CHUNK):
            start, end = chunk, min(chunk + CHUNK, len(seen))
            for row in range(chunk, end + 1):
                if row == end or not seen[row]:
                    if row > start:
                        _step_run(values, gradient, exp_avg, exp_avg_sq, rates, start * columns, row * columns)
                    start = row + 1


def step_rows(values: Tensor, gradient: Tensor, moments: tuple[Tensor, Tensor], rates: Tensor, seen: Tensor) -> None:
    flat = (tensor.detach().view(-1).numpy() for tensor in (values, gradient.contiguous(), *moments))
    _step(*flat, np.tile(rates.numpy(), CHUNK), seen.numpy(), workers())
