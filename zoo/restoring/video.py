"""Restoring a clip: a survey of the whole, then each frame, with its neighbours being decoded and encoded."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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
from zoo.restoring.steadying import Steadier, allowed_share, cell_means, stretch
from zoo.restoring.timeline import Cue, survey_clip

SURVEY_SHARE = 0.1  # of the progress bar
READ_AHEAD = 2  # frames
BAND = 32  # rows that are steadied together, so that they stay in the cache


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
    restored = partial(_restored, engine, options, cues)
    return rewrite_video(
        source, target, restored, lambda share: report(SURVEY_SHARE + (1 - SURVEY_SHARE) * share), strip_location, draft
    )


class _Raw(NamedTuple):
    """The model's float result for a frame's content, unfaded, with the cell means of its input and of itself."""

    values: np.ndarray
    before: np.ndarray
    after: np.ndarray


def _restored(
    engine: Engine, options: Options, cues: Iterator[Cue], frames: Iterator[ClipFrame]
) -> Generator[tuple[ClipFrame, np.ndarray | None], None, None]:
    waiting = deque[tuple[ClipFrame, Cue, Steadier, Future[_Raw] | None]]()
    shot, steadier = -1, Steadier()

    def finished() -> tuple[ClipFrame, np.ndarray | None]:
        frame, cue, steadier, raw = waiting.popleft()
        return frame, raw and _steadied(frame.pixels, cue, steadier, raw.result())

    # In a damaged recording, this pass may make out a frame more than the survey did.
    cues = chain(cues, repeat(Cue(-1, None, 1, None)))
    with ThreadPoolExecutor(1) as pool:
        for frame, cue in zip(frames, cues, strict=False):
            if cue.shot != shot:
                shot, steadier = cue.shot, Steadier()
            cue = cue._replace(content=cue.content or Box.whole(frame.pixels))
            raw = pool.submit(_run, engine, options, frame.pixels, cue) if cue.fade else None
            waiting.append((frame, cue, steadier, raw))
            if len(waiting) > READ_AHEAD:
                yield finished()
        while waiting:
            yield finished()


def _run(engine: Engine, options: Options, pixels: np.ndarray, cue: Cue) -> _Raw:
    inside = cue.content.of(pixels)
    if cue.fade < 1:  # the model sees the shot as it was before the fade, and so does not undo it
        inside = (to_float(inside) / cue.fade).clip(0, 1)
    values = restore_pixels(engine, inside, options, np.float32, content=Box.whole(inside))
    return _Raw(values, cell_means(inside), cell_means(values))


def _steadied(pixels: np.ndarray, cue: Cue, steadier: Steadier, raw: _Raw) -> np.ndarray:
    gain = steadier.gain(raw.before, raw.after)
    down, across = stretch(gain, raw.after)
    steady = raw.after * (down @ across).reshape(raw.after.shape)
    share = 1.0 if cue.ceiling is None else allowed_share(raw.before, steady, cue.ceiling)
    result = pixels.copy()
    inside = cue.content.of(result)
    down, across = stretch(gain * (share * cue.fade), inside)
    for top in range(0, len(inside), BAND):
        rows = slice(top, top + BAND)
        values = (down[rows] @ across).reshape(inside[rows].shape)
        values *= raw.values[rows]
        if share < 1:
            values += (1 - share) * to_float(inside[rows])
        inside[rows] = from_float(values, inside.dtype)
    return result
