"""How the kernels are compiled and threaded."""

from collections.abc import Callable
from typing import Any

import numba
import torch

# Not all of fastmath: a test for a value that is not finite must still work.
_OPTIONS = {"cache": True, "fastmath": {"contract", "reassoc", "arcp", "nsz"}, "error_model": "numpy"}

kernel = numba.njit(**_OPTIONS)
inlined = numba.njit(forceinline=True, **_OPTIONS)


def parallel(function: Callable[..., None]) -> Any:
    """Only explicit `prange` loops, which compiles several times faster than looking for more."""
    off = dict.fromkeys(("comprehension", "reduction", "inplace_binop", "setitem", "numpy", "stencil"), False)
    return numba.njit(parallel=off, **_OPTIONS)(function)


def workers() -> int:
    """Give Numba as many threads as torch has, and return their number."""
    threads = torch.get_num_threads()
    count = min(threads, numba.config.NUMBA_NUM_THREADS)
    numba.set_num_threads(count)
    if torch.get_num_threads() != threads:  # as it starts, Numba gives the OpenMP that they share every core
        torch.set_num_threads(threads)
    return count
