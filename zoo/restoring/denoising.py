"""A denoiser that needs no model: Wiener shrinkage of an undecimated wavelet transform, in opponent colours.

It measures the noise that a picture has, so it does little to a clean one. Pictures are floats [H,W,C].
"""

from collections.abc import Iterator

import numpy as np

from zoo.restoring.samples import mosaic

STEPS = 1, 2, 4, 8  # the spacing of each level's filter
REACH = 32  # how many pixels away a result can depend on
PATCH, PATCHES = 32, 12  # noise is measured on so many patches along each side
FLATTEST = 0.35  # the quantile of the patches that is taken to hold only noise
FAINT = (3 / 255) ** 2  # energy up to this may be noise even if it looks like texture
SHRINKAGE = 2.5  # detail with less than this many times the noise's energy goes
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)


def measure_noise(pixels: np.ndarray) -> np.ndarray:
    """The noise's energy at each level, [levels,C], from pixels of any type."""
    planes = _planes(mosaic(pixels, PATCHES, PATCH))
    height, width = (min(side, PATCH) for side in planes.shape[1:])
    rows, columns = planes.shape[1] // height, planes.shape[2] // width
    patches = planes[:, : rows * height, : columns * width].reshape(-1, rows, height, columns, width).swapaxes(2, 3)
    energy = np.stack([np.square(detail).mean((3, 4)).reshape(len(planes), -1) for detail in _details(patches)])
    unclipped = energy[0, 0] > 0  # a patch of pure black or white says nothing of the noise
    if not unclipped.any():
        return energy[..., 0]
    noise = np.quantile(energy[..., unclipped], FLATTEST, axis=2).astype(np.float32)
    # Texture has as much energy at each level, while noise fades at the coarser ones. Colour noise fades later.
    fading = 1.5 * (noise[0] - 2.5 * noise[1])
    noise[0] = np.minimum(noise[0], np.maximum(fading, FAINT))
    for level in range(1, len(STEPS)):
        most = 0.5 * noise[level - 1]
        if level == 1:
            most[1:] = np.maximum(most[1:], FAINT)
        noise[level] = np.minimum(noise[level], most)
    return noise


def denoised(values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    planes = _planes(values)
    removed = np.zeros_like(planes)
    for step, detail, energy in zip(STEPS, _details(planes), SHRINKAGE * noise[..., None, None], strict=True):
        local = blurred(detail * detail, 2 * step)
        removed += detail * (energy / np.maximum(local, energy + 1e-12))
    removed = removed.transpose(1, 2, 0)
    return values - (removed @ OPPONENT if len(planes) == 3 else removed)


def blurred(planes: np.ndarray, step: int) -> np.ndarray:
    """By [1 2 1] / 4 along the last two axes, with `step` between its taps."""
    padded = np.pad(planes, [(0, 0)] * (planes.ndim - 2) + [(step, step)] * 2, "symmetric")
    for _ in range(2):
        padded = padded[..., step:, :] + padded[..., :-step, :]
        padded = padded[..., step:] + padded[..., :-step]
    return padded / 16


def _planes(values: np.ndarray) -> np.ndarray:
    """[C,H,W]"""
    return np.ascontiguousarray((values @ OPPONENT.T if values.shape[2] == 3 else values).transpose(2, 0, 1))


def _details(planes: np.ndarray) -> Iterator[np.ndarray]:
    for step in STEPS:
        coarser = blurred(planes, step)
        yield planes - coarser
        planes = coarser
