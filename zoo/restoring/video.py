"""Restoring a clip: a survey of the whole, then each frame, with its neighbours being decoded and encoded."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zoo.engines.engine import Engine
from zoo.media.video import rewrite_video
from zoo.media.video_formats import video_format_of
from zoo.media.video_frames import ClipFrame
from zoo.media.video_reading import open_clip
from zoo.ops.pixels import from_float, to_float
from zoo.restoring.borders import Box
from zoo.restoring.options import Options
from zoo.restoring.pixels import restore_pixels
from zoo.restoring.steadying import Steadier, allowed_share, cell_means, stretched
from zoo.restoring.timeline import Cue, survey_clip

SURVEY_SHARE = 0.1  # of the progress bar
PIXELS_AT_ONCE = 12_000_000  # of the frames that the model works on side by side
TILE = 720  # larger than a photo's, so that less is spent on margins


def restore_video(
    engine: Engine | None,
    source: Path,
    target: Path,
    options: Options,
    report: Callable[[float], None] = lambda share: None,
    *,
    strip_location: bool = False,
    draft: Path | None = None,
) -> list[str]:
    """Write the container that `target` names, and return notes such as a track that was dropped.

    Without an engine the picture is left as it is. `report` is told the share that is done, and may raise to stop.
    A caller that moves the file into place itself names the `draft` to write.
    """
    video_format_of(target)  # refuse before the work, not after it
    if engine is None:
        return rewrite_video(source, target, None, report, strip_location, draft)
    with open_clip(source) as clip:
        cues = survey_clip(engine, clip, options, lambda share: report(SURVEY_SHARE * share))
    # A frame to each core is quicker than a tile to each, where one core always waits for the other's last.
    at_once = min(engine.workers, max(PIXELS_AT_ONCE // (clip.first.width * clip.first.height), 1))
    engine = copy(engine)
    engine.workers = -(-engine.workers // at_once)
    if not engine.tiling.blend:  # its tiles are exact, so their size changes nothing
        options = replace(options, tile=options.tile or max(TILE, engine.tiling.size))
    restored = partial(_restored, engine, options, cues, at_once)
    return rewrite_video(
        source, target, restored, lambda share: report(SURVEY_SHARE + (1 - SURVEY_SHARE) * share), strip_location, draft
    )


class _Raw(NamedTuple):
    """The model's float result for a frame's content, unfaded, with the cell means of its input and of itself."""

    values: np.ndarray
    before: np.ndarray
    after: np.ndarray


def _restored(
    engine: Engine, options: Options, cues: Iterator[Cue], at_once: int, frames: Iterator[ClipFrame]
) -> Generator[tuple[ClipFrame, np.ndarray | None], None, None]:
    waiting = deque[tuple[ClipFrame, Cue, Steadier, Future[_Raw] | None]]()
    shot, steadier = -1, Steadier()

    def finished() -> tuple[ClipFrame, np.ndarray | None]:
        frame, cue, steadier, raw = waiting.popleft()
        return frame, _steadied(frame.pixels, cue, steadier, raw.result()) if raw else None

    # In a damaged recording, this pass may make out a frame more than the survey did.
    cues = chain(cues, repeat(Cue(-1, None, 1, None)))
    with ThreadPoolExecutor(at_once) as pool:
        for frame, cue in zip(frames, cues, strict=False):
            if cue.shot != shot:
                shot, steadier = cue.shot, Steadier()
            raw = pool.submit(_run, engine, options, frame.pixels, cue) if cue.fade else None
            waiting.append((frame, cue, steadier, raw))
            if len(waiting) > at_once + 1:
                yield finished()
        while waiting:
            yield finished()


def _run(engine: Engine, options: Options, pixels: np.ndarray, cue: Cue) -> _Raw:
    inside = cue.content_of(pixels)
    if cue.fade < 1:  # the model sees the shot as it was before the fade, and so does not undo it
        inside = (to_float(inside) / cue.fade).clip(0, 1)
    values = restore_pixels(engine, inside, options, np.float32, content=Box.whole(inside))
    return _Raw(values, cell_means(inside), cell_means(values))


def _steadied(pixels: np.ndarray, cue: Cue, steadier: Steadier, raw: _Raw) -> np.ndarray:
    input_gain, gain = steadier.gains(raw.before, raw.after)
    before, after = (
        means * np.concatenate([band for _, band in stretched(coarse, means)])
        for means, coarse in ((raw.before, input_gain), (raw.after, gain))
    )
    share = 1.0 if cue.ceiling is None else allowed_share(before, after, cue.ceiling)
    result = pixels.copy()
    inside = cue.content_of(result)
    for rows, values in stretched(gain * (share * cue.fade), inside):
        values *= raw.values[rows]
        if share < 1:
            values += (1 - share) * to_float(inside[rows])
        inside[rows] = from_float(values, inside.dtype)
    return result
