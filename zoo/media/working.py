"""From a file's encoding to the models' and back.

The models work on sRGB, clipped as any SDR photo is. What was clipped, a wide gamut's colours and HDR's highlights, is
put back afterwards, so the same scene gives the same picture in any encoding, and loses nothing.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from zoo.media.colour import SRGB, Encoding, luminance
from zoo.media.threads import in_parallel
from zoo.ops.pixels import converted

KNEE = 0.5  # tone mapping leaves less light than this alone


def to_working(stored: np.ndarray, encoding: Encoding, dtype: Any = np.uint16) -> np.ndarray:
    """[H,W,C] of any pixel type, to sRGB of 8 or 16 bits."""
    # Grey must stay so exactly, or a black-and-white photo would be given a tint.
    channels = [1, 1, 1] if stored.shape[2] == 3 and _is_neutral(stored) else slice(None)
    return _in_blocks(encoding, lambda rows: SRGB.from_light(encoding.to_light(rows)[:, channels], dtype), stored)


def from_working(
    restored: np.ndarray,
    working: np.ndarray,
    stored: np.ndarray,
    encoding: Encoding,
    target: Encoding | None = None,
    dtype: Any = None,
    peak: float = 1,
) -> np.ndarray:
    """`restored`, which a model made of `working = to_working(stored, encoding)`, in the encoding and type of `stored`.

    A pixel that the model left alone is the stored one. With a `target`, the result is in that encoding instead, and
    light up to `peak` is tone-mapped to white.
    """
    dtype = np.dtype(dtype or stored.dtype)

    def convert(after: np.ndarray, before: np.ndarray, original: np.ndarray) -> np.ndarray:
        if after.dtype != before.dtype:
            after = converted(after, before.dtype)
        light = SRGB.to_light(after)
        clipped = np.flatnonzero(_across(np.logical_or, before + 1 < 2))  # 0, or the highest value wrapped round
        if len(clipped):
            light[clipped] = _unclipped(light.take(clipped, 0), encoding.to_light(original.take(clipped, 0)))
        result = (target or encoding).from_light(tone_mapped(light, peak), dtype)
        if target is None and dtype == original.dtype:
            same = np.flatnonzero(_across(np.logical_and, after == before))
            result[same] = original.take(same, 0)
        return result

    return _in_blocks(encoding, convert, restored, working, stored)


def brightest(stored: np.ndarray, encoding: Encoding) -> float:
    """The light that tone mapping should bring to white. A few glints are left to clip."""
    step = max(round((stored.shape[0] * stored.shape[1] / 2**18) ** 0.5), 1)
    light = encoding.to_light(stored[::step, ::step].reshape(-1, stored.shape[2]))
    return max(float(np.quantile(_across(np.maximum, light), 0.9999)), 1)


def tone_mapped(light: np.ndarray, peak: float) -> np.ndarray:
    """Reinhard's extended curve above the knee, on the brightest channel so that hues hold."""
    if peak <= 1:
        return light
    level = _across(np.maximum, light).clip(KNEE)
    over, white = (level - KNEE) / (1 - KNEE), (peak - KNEE) / (1 - KNEE)
    return light * ((KNEE + (1 - KNEE) * over * (1 + over / white**2) / (1 + over)) / level)[:, None]


def _unclipped(restored: np.ndarray, original: np.ndarray) -> np.ndarray:
    """Highlights keep their ratio to white. What lay outside the gamut grows with the pixel's luminance, but fades as
    the model greys the pixel, for then it was noise.
    """
    gain = luminance(restored)[:, 0] / luminance(original.clip(0, 1))[:, 0].clip(1e-7)
    saturation = 1 - _across(np.minimum, restored) / _across(np.maximum, restored).clip(1e-7)
    return restored * original.clip(1) + original.clip(None, 0) * (gain * np.square(np.square(saturation)))[:, None]


def _across(operation: np.ufunc, rows: np.ndarray) -> np.ndarray:
    # Ten times quicker than a reduction along so short an axis.
    return reduce(operation, rows.T)


def _is_neutral(pixels: np.ndarray) -> bool:
    return all((part[..., 1:] == part[..., :1]).all() for part in (pixels[::37, ::37], pixels))


def _in_blocks(encoding: Encoding, convert: Callable[..., np.ndarray], *pictures: np.ndarray) -> np.ndarray:
    height, width = pictures[0].shape[:2]
    step = max(encoding.block // width, 1)

    def block(top: int) -> np.ndarray:
        rows = convert(*(pixels[top : top + step].reshape(-1, pixels.shape[2]) for pixels in pictures))
        return rows.reshape(-1, width, rows.shape[1])

    first = block(0)
    result = np.empty((height, *first.shape[1:]), first.dtype)
    result[:step] = first

    def fill(tops: int) -> None:
        for top in range(tops, min(tops + 16 * step, height), step):
            result[top : top + step] = block(top)

    in_parallel(fill, range(step, height, 16 * step))
    return result
