"""What Swift is taught to make of a photo's tones. Images are [B,3,H,W], and a photo's values [B,1,1,1]."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import whole_photo
from zoo.data import Canvas
from zoo.ops import bilinear_weights

from ..common.camera import brightest, grey

CELLS = 32  # along each side of the photo, at which levels are measured and the base layer is fitted
NEAR_WHITE = 0.955


class Levels(NamedTuple):
    """Of a whole photo's grey."""

    mean: Tensor
    shadows: Tensor  # the mean of its darkest quarter
    median: Tensor
    lights: Tensor  # what three tenths of it are brighter than
    peak: Tensor  # and what a two-hundredth is


def levels_of(image: Tensor) -> Levels:
    def measure() -> Levels:
        stride = max(image.shape[2] // CELLS, 1)
        ordered = grey(image[..., ::stride, ::stride]).flatten(1).sort().values[..., None, None]
        count = ordered.shape[1]
        median, lights, peak = (ordered[:, int(share * count), None] for share in (0.5, 0.7, 0.995))
        return Levels(ordered.mean(1, keepdim=True), ordered[:, : count // 4].mean(1, True), median, lights, peak)

    return whole_photo(measure)


def ramp(values: Tensor, start: float, end: float) -> Tensor:
    """0 up to `start`, and 1 from `end`."""
    return ((values - start) / (end - start)).clamp(0, 1)


def base_layer(image: Tensor, canvas: Canvas) -> Tensor:
    """[B,1,H,W]: brightness, smoothed within edges by a fast guided filter (He and Sun, 2015)."""
    luma = grey(image)

    def box(maps: Tensor) -> Tensor:
        return F.avg_pool2d(maps, 3, 1, 1, count_include_pad=False)

    def fit() -> Tensor:
        mean, square = box(F.adaptive_avg_pool2d(torch.cat([luma, luma * luma], 1), CELLS)).split(1, 1)
        variance = (square - mean * mean).clamp(min=0)
        slope = variance / (variance + 0.01)
        return box(torch.cat([slope, mean * (1 - slope)], 1))

    cells = torch.arange(CELLS, device=image.device)
    down, across = bilinear_weights(canvas.grid.y[..., 0], cells), bilinear_weights(canvas.grid.x[:, :, 0], cells)
    slope, offset = (down @ whole_photo(fit) @ across.mT).split(1, 1)
    return torch.addcmul(offset, slope, luma)


def gain_to(goal: Tensor, level: Tensor) -> Tensor:
    """The gain with which `lifted` takes `level` to `goal`."""
    return goal * (1 - level) / (level * (1 - goal)).clamp(min=1e-3)


def lifted(image: Tensor, gain: Tensor, guard: Tensor) -> Tensor:
    """Scale by `gain` where `guard` is 0, and not where it is 1. Hues are kept, and white stays white."""
    return image * (gain / (1 + (gain - 1) * guard))


def well_exposed(image: Tensor, base: Tensor, levels: Levels, goal: Tensor, night: Tensor) -> Tensor:
    """The photo with its mean near `goal`, and with deep shadows lifted unless it is a `night`. Black stays black."""
    top = brightest(image)
    # Against the light, a large part is bright and another very dark. Only the dark part is lifted.
    backlight = ramp(levels.lights, 0.56, 0.68) * ramp(levels.shadows, 0.19, 0.13)
    shadow_gain = torch.maximum(1 + 2.3 * backlight, 1 + 0.9 * ramp(levels.shadows, 0.08, 0.035)).where(~night, 1)
    overall = gain_to(goal, levels.mean).clamp(0.5, 2.6)
    gain = overall + (shadow_gain - overall.clamp(min=1)).clamp(min=0) * ramp(base, 0.62, 0.18)
    gain = gain / (1 + 0.01 * (gain - 1).clamp(min=0) / (gain * top + 0.012))
    return lifted(image, gain, torch.maximum((base + top) / 2, top * top).clamp(max=1)).clamp(0, 1)


def restrained(target: Tensor, dark: Tensor) -> Tensor:
    """Hold the target to what the input shows: a photo with lamps is a night, and stays one; nothing newly clips."""
    dark_top, top = brightest(dark), brightest(target)

    def allowed_gain() -> Tensor:
        lamps = ramp((dark_top > 0.45).float().mean((2, 3), keepdim=True), 0, 0.005)
        given, wanted = (image.mean((1, 2, 3), keepdim=True) for image in (dark, target))
        allowed = torch.lerp(wanted, wanted.minimum(3.4 * given + 0.03), lamps)
        return gain_to(allowed, wanted).where(allowed < wanted, 1).clamp(min=1e-3)

    limited = lifted(torch.ones_like(top), whole_photo(allowed_gain), top)
    return target * limited.minimum(dark_top.clamp(min=NEAR_WHITE) / (top + 1e-6))
