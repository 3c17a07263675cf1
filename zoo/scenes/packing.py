"""What the file formats of Gaussians share: their limit, their bit fields and their last step."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from zoo.errors import ZooError
from zoo.interfaces.renderer import Gaussians

MAX_GAUSSIANS = 20_000_000


def check_gaussians(count: int) -> None:
    if not 0 <= count <= MAX_GAUSSIANS:
        raise ZooError(f"it has {count:,} Gaussians, and the limit is {MAX_GAUSSIANS:,}")


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[None]:
    """Name the file in whatever goes wrong with its content."""
    try:
        with np.errstate(all="ignore"):
            yield
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    except (ValueError, TypeError, LookupError, EOFError, struct.error, zlib.error) as error:
        raise ZooError(f"{path} is damaged, or not {kind} of Gaussians ({error})") from None


def to_gaussians(*arrays: np.ndarray) -> Gaussians:
    """From arrays in the order of its fields; without the Gaussians that are not finite, or harmonics of only zeros."""
    finite = np.all([np.isfinite(array).all(tuple(range(1, array.ndim))) for array in arrays], 0)
    *shapes, harmonics = arrays
    while (count := (round(harmonics.shape[1] ** 0.5) - 1) ** 2) and not harmonics[:, count:][finite].any():
        harmonics = harmonics[:, :count]
    kept = (np.ascontiguousarray(array[finite], np.float32) for array in (*shapes, harmonics))
    return Gaussians(*map(torch.from_numpy, kept))


def bit_fields(words: np.ndarray, widths: Sequence[int]) -> np.ndarray:
    """The lowest bits of words [N] as fields [N,F], the most significant first."""
    sizes = np.array(widths, np.uint32)
    return words[:, None] >> (sizes.sum(dtype=np.uint32) - sizes.cumsum(dtype=np.uint32)) & (1 << sizes) - 1


def with_largest(smallest: np.ndarray, largest: np.ndarray) -> np.ndarray:
    """Unit quaternions [N,4] from three components [N,3], and the index [N] of the fourth, which is positive."""
    quaternions, left_out = np.empty((len(smallest), 4), np.float32), np.arange(4) == largest[:, None]
    quaternions[~left_out] = smallest.ravel()
    quaternions[left_out] = np.sqrt((1 - np.square(smallest).sum(1)).clip(min=0))
    return quaternions
