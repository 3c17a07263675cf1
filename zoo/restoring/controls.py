"""Exposure, shadows and denoising. They work on a model's result, and so alike for every model."""

from collections.abc import Callable

import numpy as np

from zoo.engines.engine import count_workers
from zoo.interfaces.tiling import Tiling
from zoo.media.colour import srgb_curve
from zoo.ops.pixels import to_float
from zoo.ops.sampling import bilinear_weights
from zoo.restoring.denoising import REACH, blurred, denoised, measure_noise
from zoo.restoring.options import Options
from zoo.restoring.samples import even_sample
from zoo.restoring.tiles import Region, Report, Write, map_tiles

TILE = 384  # small enough for the cache
KNEE = 0.6  # in linear light: brightening is exact up to here, and then eases off so that white stays white
SHADOW_STOPS = 3.0  # the lift of the darkest parts, at most
SHADOWS_END = 0.75  # the level from which nothing is lifted
CELLS = 96  # along each side of the map of light and shade
EDGE = 0.08  # a step in level that the map follows; less is texture
BLACK = 0.02  # keeps ratios steady near black and white


def adjust(photo: np.ndarray, restored: np.ndarray, options: Options, write: Write, report: Report) -> None:
    """Give `write` the result that `options` ask for, from a photo and the model's result at full strength."""
    mixed = _mixer(photo, restored, options)
    if options.shadows:
        before, after = (even_sample(picture, CELLS, CELLS) for picture in (photo, restored))
        shade = _shade_map(_level(before + options.strength * (after - before)))

    def compute(region: Region) -> np.ndarray:
        values, stops = mixed(region).clip(0, 1), np.full(1, options.exposure, np.float32)
        if options.shadows:
            slope, intercept = _enlarged(shade, region, photo.shape)
            depth = (1 - (slope * _level(values) + intercept) / SHADOWS_END).clip(0, 1)
            stops = stops + (options.shadows * SHADOW_STOPS * depth * depth)[..., None]
        return _exposed(values, stops) if options.exposure or options.shadows else values

    tiling = Tiling(size=TILE, margin=0 if options.denoise is None else REACH, blend=0)
    map_tiles(compute, write, photo.shape, tiling, 1, count_workers(), report)


def _mixer(photo: np.ndarray, restored: np.ndarray, options: Options) -> Callable[[Region], np.ndarray]:
    """A region at the strength, and with the grain, that was asked for."""
    strength, denoise = options.strength, options.denoise
    if denoise is None:
        return lambda region: (1 - strength) * to_float(photo[region]) + strength * to_float(restored[region])
    noise_before, noise_after = measure_noise(photo), measure_noise(restored)
    if strength == denoise == 1:  # nothing of the input is left
        return lambda region: denoised(to_float(restored[region]), noise_after)

    def mixed(region: Region) -> np.ndarray:
        noisy = to_float(photo[region])
        before = denoised(noisy, noise_before)
        after = denoised(to_float(restored[region]), noise_after) if strength else before
        clean = before + strength * (after - before)
        # Grain grows with contrast, which brightening stretches away from black, and dehazing away from white.
        was, now = (BLACK + _level(values).clip(0, 1)[..., None] for values in (before, clean))
        stretch = np.maximum(now / was, (1 + 2 * BLACK - now) / (1 + 2 * BLACK - was))
        return clean + (1 - denoise) * stretch * (noisy - before)

    return mixed


def _exposed(values: np.ndarray, stops: np.ndarray) -> np.ndarray:
    gain = np.exp2(stops)
    light = srgb_curve(values) * gain
    over, most = np.maximum(light - KNEE, 0) / (1 - KNEE), (np.maximum(gain, 1) - KNEE) / (1 - KNEE)
    light = np.minimum(light, KNEE) + (1 - KNEE) * over / (1 + over * (1 - 1 / most))
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def _level(values: np.ndarray) -> np.ndarray:
    """The brightest channel, so that a strong colour does not count as shade."""
    return (
        values[..., 0]
        if values.shape[2] == 1
        else np.maximum(np.maximum(values[..., 0], values[..., 1]), values[..., 2])
    )


def _shade_map(levels: np.ndarray) -> np.ndarray:
    """A guided filter's slope and intercept [2,h,w] (He and Sun, 2015), which turn a level into that of its surround.

    That follows strong edges, so lifting by it leaves no halo, and ignores texture, which so keeps its contrast.
    """

    def mean(planes: np.ndarray) -> np.ndarray:
        return blurred(blurred(blurred(planes, 1), 2), 3)

    average = mean(levels)
    variance = np.maximum(mean(levels * levels) - average * average, 0)
    slope = variance / (variance + EDGE**2)
    return mean(np.stack([slope, (1 - slope) * average]))


def _enlarged(maps: np.ndarray, region: Region, shape: tuple[int, ...]) -> np.ndarray:
    down, across = (
        bilinear_weights((np.arange(span.start, span.stop) + 0.5) / side, np.arange(CELLS)).astype(np.float32)
        for span, side in zip(region, shape, strict=False)
    )
    return down @ maps @ across.T
