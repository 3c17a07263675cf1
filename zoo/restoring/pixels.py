"""Restoring an array of any size in bounded memory."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np

from zoo.engines.engine import Engine
from zoo.errors import ZooError
from zoo.interfaces.tiling import Tiling
from zoo.media.picture import Picture
from zoo.ops.pixels import from_float, to_float
from zoo.ops.sampling import spread
from zoo.restoring.options import MIN_TILE, Options
from zoo.restoring.tiles import Span, bands, spans

SURVEY_PATCH = 128  # the side of each patch in the sample that stands for a photo


def restore_picture(engine: Engine, picture: Picture, options: Options) -> Picture:
    return replace(picture, pixels=restore_pixels(engine, picture.pixels, options))


def restore_pixels(engine: Engine, pixels: np.ndarray, options: Options, dtype: Any = None) -> np.ndarray:
    """Grey [H,W,1] or RGB [H,W,3] to the like, in `dtype` if one is given."""
    grey = _is_grey(pixels)
    result = np.empty(pixels.shape, dtype or pixels.dtype)
    rgb = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    for rows, strip in (_ensemble if options.tta else _strips)(engine, rgb, options.tile):
        if not np.isfinite(strip.sum()):
            raise ZooError("the model gave values that are not finite; its weights may be damaged")
        if grey:
            strip = strip.clip(0, 1).mean(2, keepdims=True)
        if options.strength < 1:
            strip = options.strength * strip.clip(0, 1) + (1 - options.strength) * to_float(pixels[rows])
        result[rows] = from_float(strip, result.dtype)
    return result


def _is_grey(pixels: np.ndarray) -> bool:
    """Black-and-white photos are often saved as RGB, and must not gain a tint."""
    return all((part[..., 1:] == part[..., :1]).all() for part in chain([pixels[::37, ::37]], pixels))


def _ensemble(engine: Engine, pixels: np.ndarray, tile: int | None) -> Iterator[tuple[slice, np.ndarray]]:
    total = np.zeros(pixels.shape, np.float32)
    for axes, down, across in product(((0, 1, 2), (1, 0, 2)), (1, -1), (1, -1)):
        source, target = (each.transpose(axes)[::down, ::across] for each in (pixels, total))
        for rows, strip in _strips(engine, source, tile):
            target[rows] += strip.clip(0, 1) / 8
    yield slice(None), total


def _strips(engine: Engine, pixels: np.ndarray, tile: int | None) -> Iterator[tuple[slice, np.ndarray]]:
    """The restored photo as float strips from the top down, each a row of tiles."""
    height, width = pixels.shape[:2]
    tiling, context = engine.tiling, dict[str, np.ndarray]()
    if side := engine.thumbnail:
        context["thumbnail"] = to_float(pixels[np.ix_(*(spread(np.arange(side), side, n) for n in (height, width)))])
        context["window"] = np.array([0, 0, 1, 1], np.float32)
    if _fits(pixels, tile or tiling.whole):
        yield slice(None), engine.run(to_float(pixels), context, None)
        return
    statistics = None if engine.thumbnail else engine.survey(_sample(pixels, tiling))
    tiling = replace(tiling, size=tile or tiling.size)
    fade = ((np.arange(tiling.blend, dtype=np.float32) + 0.5) / max(tiling.blend, 1))[:, None]

    def restored(down: Span, across: Span) -> np.ndarray:
        part = to_float(pixels[down.seen, across.seen])
        window = np.array([across.seen.start, down.seen.start, part.shape[1], part.shape[0]]) / ((width, height) * 2)
        return engine.run(part, context | {"window": window.astype(np.float32)}, statistics)[down.inner, across.inner]

    overlap = None
    for down in spans(height, tiling, engine.multiple):
        strip = np.empty((down.kept.stop - down.kept.start, width, 3), np.float32)
        for across in spans(width, tiling, engine.multiple):
            part, start = restored(down, across), across.kept.start
            if start:
                part[:, : len(fade)] += (1 - fade) * (strip[:, start : start + len(fade)] - part[:, : len(fade)])
            strip[:, across.kept] = part
        if overlap is not None:
            strip[: len(fade)] += (1 - fade[..., None]) * (overlap - strip[: len(fade)])
        done = len(strip) - (len(fade) if down.kept.stop < height else 0)
        overlap = strip[done:].copy()
        yield slice(down.kept.start, down.kept.start + done), strip[:done]


def _fits(pixels: np.ndarray, side: int) -> bool:
    return max(pixels.shape[0], MIN_TILE) * max(pixels.shape[1], MIN_TILE) <= side**2


def _sample(pixels: np.ndarray, tiling: Tiling) -> np.ndarray:
    """What stands for the photo: a mosaic of patches, which keeps its texture, or evenly spread pixels, which have
    no seams. It is the one that adds less roughness to the photo's own.
    """
    if _fits(pixels, tiling.whole):
        return to_float(pixels)
    count = max(tiling.whole // SURVEY_PATCH, 1)
    mosaic = [bands(side, count, SURVEY_PATCH) for side in pixels.shape[:2]]
    even = [spread(np.arange(len(each)), len(each), side) for each, side in zip(mosaic, pixels.shape, strict=False)]
    samples = (to_float(pixels[np.ix_(*indices)]) for indices in (mosaic, even))
    return min(samples, key=lambda sample: sum(np.square(np.diff(sample, axis=axis)).mean() for axis in (0, 1)))
