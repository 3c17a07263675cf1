"""Restoring an array of any size in bounded memory."""

from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np

from zoo.engines.engine import WHOLE_WINDOW, Decisions, Engine
from zoo.errors import ZooError
from zoo.media.picture import Picture
from zoo.ops.pixels import converted, from_float, to_float
from zoo.restoring.borders import Box, find_content
from zoo.restoring.controls import adjust
from zoo.restoring.options import Options
from zoo.restoring.samples import even_sample, survey_sample
from zoo.restoring.tiles import Region, Report, Write, fits, map_tiles
from zoo.restoring.transparency import fill_hidden

WORTH_HALVING = 384  # pixels along a photo's longer side; halves of less would be largely margin
EVERYWHERE = slice(None), slice(None)


def _unheard(share: float) -> None:
    pass


def restore_picture(engine: Engine, picture: Picture, options: Options, report: Report = _unheard) -> Picture:
    return replace(picture, pixels=restore_pixels(engine, picture.pixels, options, alpha=picture.alpha, report=report))


def restore_pixels(
    engine: Engine,
    pixels: np.ndarray,
    options: Options,
    dtype: Any = None,
    *,
    alpha: np.ndarray | None = None,
    content: Box | None = None,
    decisions: Decisions | None = None,
    grey: bool | None = None,
    report: Report = _unheard,
) -> np.ndarray:
    """Grey [H,W,1] or RGB [H,W,3] to the like, in `dtype` if one is given. Borders and hidden pixels do not change.

    content, decisions, grey: in place of what the pixels themselves say, so that a clip's frames can agree.
    report: is told the share that is done, and may raise to stop.
    """
    dtype, content = dtype or pixels.dtype, content or find_content(pixels, alpha)
    photo, hidden = _photo_within(pixels, alpha, content)
    if pixels.shape[2] == 1 or (_is_grey(photo) if grey is None else grey):
        photo = photo[..., :1]
    result = np.empty(pixels.shape, dtype) if content == Box.whole(pixels) else converted(pixels, dtype)
    write = _writer(content.of(result))

    def write_blended(region: Region, values: np.ndarray) -> None:
        write(region, options.strength * values.clip(0, 1) + (1 - options.strength) * to_float(photo[region]))

    if options.adjusts or options.denoise is not None:
        restored = photo
        if options.strength:
            restored = np.empty(photo.shape, np.uint16)
            _run_model(engine, photo, options, decisions, _writer(restored), lambda share: report(share / 2))
        adjust(photo, restored, options, write, lambda share: report((1 + share) / 2))
    elif options.strength:
        _run_model(engine, photo, options, decisions, write if options.strength == 1 else write_blended, report)
    else:
        return converted(pixels, dtype)
    if hidden is not None:
        np.copyto(content.of(result), converted(content.of(pixels), dtype), where=hidden[..., None])
    return result


def decide(
    engine: Engine, pixels: np.ndarray, *, alpha: np.ndarray | None = None, content: Box | None = None
) -> Decisions:
    """What a model makes of the photo's thumbnail; nothing if it takes none. A weighted mean of these is valid too."""
    if not engine.thumbnail:
        return {}
    photo, _ = _photo_within(pixels, alpha, content or find_content(pixels, alpha))
    return engine.decide(_as_rgb(even_sample(photo, engine.thumbnail, engine.thumbnail)))


def _photo_within(pixels: np.ndarray, alpha: np.ndarray | None, content: Box) -> tuple[np.ndarray, np.ndarray | None]:
    """What the model is to see, and where that only stands in for hidden pixels."""
    photo = content.of(pixels)
    if alpha is None or content.of(alpha).all():
        return photo, None
    visible = content.of(alpha)[..., 0] > 0
    return fill_hidden(photo, visible) if visible.any() else photo, ~visible


def _is_grey(pixels: np.ndarray) -> bool:
    """Black-and-white photos are often saved as RGB, and must not gain a tint."""
    return all((part[..., 1:] == part[..., :1]).all() for part in chain([pixels[::37, ::37]], pixels))


def _as_rgb(values: np.ndarray) -> np.ndarray:
    return values if values.shape[2] == 3 else values.repeat(3, 2)


def _writer(target: np.ndarray) -> Write:
    def write(region: Region, values: np.ndarray) -> None:
        target[region] = from_float(values, target.dtype)

    return write


def _run_model(
    engine: Engine, photo: np.ndarray, options: Options, decisions: Decisions | None, write: Write, report: Report
) -> None:
    """Give `write` the photo at full strength."""
    if not options.tta:
        _run_tiles(engine, photo, options.tile, decisions, write, report)
        return
    total = np.zeros(photo.shape, np.float32)
    for turn, (axes, down, across) in enumerate(product(((0, 1, 2), (1, 0, 2)), (1, -1), (1, -1))):
        source, target = (picture.transpose(axes)[::down, ::across] for picture in (photo, total))

        def add(region: Region, values: np.ndarray, target: np.ndarray = target) -> None:
            target[region] += values.clip(0, 1) / 8

        _run_tiles(engine, source, options.tile, None, add, lambda share: report((turn + share) / 8))  # noqa: B023
    write(EVERYWHERE, total)


def _run_tiles(
    engine: Engine, photo: np.ndarray, tile: int | None, decisions: Decisions | None, write: Write, report: Report
) -> None:
    decisions = decisions or decide(engine, photo, content=Box.whole(photo))
    if fits(photo, tile or engine.tiling.whole):
        write(EVERYWHERE, _run_tile(engine, photo, WHOLE_WINDOW, decisions, None))
        report(1)
        return
    statistics = engine.survey(lambda: _as_rgb(survey_sample(photo, engine.tiling.whole, bool(decisions))), decisions)

    def compute(region: Region) -> np.ndarray:
        (rows, columns), (height, width) = region, photo.shape[:2]
        box = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        window = np.divide(box, (width, height, width, height)).astype(np.float32)
        return _run_tile(engine, photo[region], window, decisions, statistics)

    size, longest = tile or engine.tiling.size, max(photo.shape[:2])
    if engine.workers > 1 and longest >= WORTH_HALVING:  # as one tile, it would leave all but one core idle
        size = min(size, longest - 1)
    tiling = replace(engine.tiling, size=size)
    map_tiles(compute, write, photo.shape, tiling, engine.multiple, engine.workers, report)


def _run_tile(
    engine: Engine, tile: np.ndarray, window: np.ndarray, decisions: Decisions, statistics: Any
) -> np.ndarray:
    values = engine.run(_as_rgb(to_float(tile)), window, decisions, statistics)
    if not np.isfinite(values).all():
        raise ZooError("the model gave values that are not finite; its weights may be damaged")
    return values if tile.shape[2] == 3 else values.clip(0, 1) @ np.full((3, 1), 1 / 3, np.float32)
