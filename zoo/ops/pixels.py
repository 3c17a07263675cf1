"""Integer pixels to floats in [0, 1], and back."""

from typing import Any

import numpy as np


def peak(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "f" else np.iinfo(dtype).max


def to_float(pixels: np.ndarray) -> np.ndarray:
    return np.divide(pixels, peak(pixels.dtype), dtype=np.float32)


def from_float(values: np.ndarray, dtype: Any) -> np.ndarray:
    """Values in [0, 1], clipped and rounded to a pixel type."""
    dtype = np.dtype(dtype)
    scaled = np.clip(values, 0, 1)
    if dtype.kind != "f":
        scaled *= peak(dtype)
        scaled += 0.5
    return scaled.astype(dtype, copy=False)


def converted(pixels: np.ndarray, dtype: Any) -> np.ndarray:
    """A copy in another pixel type, or in the same one."""
    return pixels.copy() if pixels.dtype == dtype else from_float(to_float(pixels), dtype)
