"""A first look at a whole clip: its cuts, fades and bars, and how the model's effect will change."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zoo.engines.engine import Engine
from zoo.media.video_reading import Clip
from zoo.ops.pixels import to_float
from zoo.restoring.borders import Box, find_content
from zoo.restoring.options import Options
from zoo.restoring.pixels import restore_pixels
from zoo.restoring.steadying import DRIFT, FLOOR, cell_means, effect_by_tone, effect_ceilings

GLANCE = (16, 16)  # the size at which every frame is looked at
PROBE_SIDE, PROBE_SECONDS = 128, 0.25  # the size at which the model is tried, and how often
CUT_STEP = 0.12  # the least mean change of log level at a cut
CUT_CONTRAST, CUT_REACH = 3, 4  # how many times greater it is than most changes within so many frames
BLACK = 1.5 / 255  # a dim frame whose parts differ by less is black
LETTERS = 30 / 255  # a title is mostly black, and most of the rest is brighter than this
DIM = 10 / 255  # a fade goes below this level
FADE_DEPTH = 4  # and to a level so many times lower than its shot's
FADE_PAUSE = 0.35  # the seconds without a rise of FADE_RISE after which it has ended
FADE_RISE = 1.02
BAR_FLAT, BAR_FOUND = 0.9, 0.2  # the least shares of a shot in which a bar is flat, and in which its edge is found


class Cue(NamedTuple):
    """How to restore one frame.

    shot: its number. content: the part inside the shot's bars. fade: from 0, leave it alone, to 1, not faded.
    ceiling: see `effect_ceilings`; None for a shot that is all fade.
    """

    shot: int
    content: Box | None
    fade: float
    ceiling: np.ndarray | None

    def content_of(self, pixels: np.ndarray) -> np.ndarray:
        return self.content.of(pixels) if self.content else pixels


class _Probe(NamedTuple):
    size: Box
    content: Box
    flat: list[bool]  # whether each outermost line is, in the order of a Box
    title: bool
    effect: np.ndarray


def survey_clip(engine: Engine, clip: Clip, options: Options, report: Callable[[float], None]) -> Iterator[Cue]:
    """Read the clip through, and give a cue for each frame. A few numbers a frame are all that it keeps."""
    clip.video.codec_context.thread_type = "AUTO"  # the pass that writes will notice any damage
    rows, probes = [], dict[int, _Probe]()
    previous, probed = None, -np.inf
    for number, frame in enumerate(clip.frames()):
        glance = to_float(frame.scaled(GLANCE, deep=True)).mean(2)
        logs = np.log(glance + FLOOR)
        step = np.inf if previous is None else np.abs(logs - previous).mean()
        black = np.ptp(glance) < BLACK and glance.max() < DIM
        if not black and (step > CUT_STEP or frame.time >= probed + PROBE_SECONDS):
            probes[number], probed = _probe(engine, frame.pixels, options), frame.time
        rows.append((frame.time, 0 if black else glance.mean(), step))
        previous = logs
        report(clip.progress)
    times, levels, steps = np.array(rows).T
    fades, troughs = find_fades(levels, max(round(FADE_PAUSE * clip.rate), 2))
    fading = (fades < 1) | np.roll(fades < 1, 1)
    starts = np.flatnonzero((find_cuts(steps) & ~fading) | troughs | np.isinf(steps))
    return _cues(times, fades, starts, probes)


def _probe(engine: Engine, pixels: np.ndarray, options: Options) -> _Probe:
    content = find_content(pixels)
    inside = content.of(pixels)
    step = max(min(inside.shape[:2]) // PROBE_SIDE, 1)
    small = np.ascontiguousarray(inside[step // 2 :: step, step // 2 :: step])  # not averaged, so it keeps its noise
    restored = restore_pixels(engine, small, replace(options, tile=None, tta=False), content=Box.whole(small))
    lines = (to_float(line) for line in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))
    flat = [np.abs(line - np.median(line, 0)).mean() < BLACK for line in lines]
    levels = to_float(small[..., 1])
    black, bright = (levels < BLACK).mean(), (levels > LETTERS).mean()
    title = black > 0.5 and bright > 1 - black - bright
    return _Probe(Box.whole(pixels), content, flat, title, effect_by_tone(cell_means(small), cell_means(restored)))


def find_cuts(steps: np.ndarray) -> np.ndarray:
    """Whether each frame starts a shot, from its change since the last. A quick pan changes many frames in a row."""
    windows = sliding_window_view(np.pad(steps, CUT_REACH), 2 * CUT_REACH + 1)
    return steps > np.maximum(CUT_STEP, CUT_CONTRAST * np.sort(windows)[:, -3])


def find_fades(levels: np.ndarray, pause: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's level as a share of the level that it fades from or to, and which frames are the depths of fades.

    A fade ends in black, turns round, or meets an end of the clip. A scene that dims and stays dim is no fade.
    """
    windows = sliding_window_view(np.pad(levels, pause, constant_values=np.inf), 2 * pause + 1)
    dips = (levels < DIM) & (levels == windows.min(1)) & (windows[:, [0, -1]].min(1) > 1.5 * levels)
    fades, troughs = np.where(levels > 0, 1.0, 0.0), levels == 0
    for trough in np.flatnonzero(troughs | dips):
        for way in (1, -1):
            rising, shares = levels[trough::way], fades[trough::way]
            top = 0
            while (higher := np.flatnonzero(rising[top : top + pause + 1] > FADE_RISE * rising[top])).size:
                top += higher[0]
            if rising[top] > FADE_DEPTH * rising[0]:
                shares[:top] = np.minimum(shares[:top], rising[:top] / rising[top])
                troughs[trough] = True
    return fades, troughs


def _shot_content(probes: list[_Probe]) -> Box:
    """A bar must be flat nearly all through a shot, but its edge may often be lost in the dark or behind subtitles."""
    depths = np.abs(np.subtract([probe.content for probe in probes], probes[0].size)).T
    held = (np.mean([probe.flat for probe in probes], 0) >= BAR_FLAT) & ((depths > 0).mean(1) >= BAR_FOUND)
    bars = (
        np.quantile(side[side > 0], 0.25, method="lower") if bar else 0 for side, bar in zip(depths, held, strict=True)
    )
    content = probes[0].size.inset(*map(int, bars))
    return content if content.top < content.bottom and content.left < content.right else probes[0].size


def _cues(times: np.ndarray, fades: np.ndarray, starts: np.ndarray, probes: dict[int, _Probe]) -> Iterator[Cue]:
    for shot, (start, stop) in enumerate(pairwise([*starts, len(times)])):
        seen = [number for number in range(start, stop) if number in probes]
        unfaded = [number for number in seen if fades[number] == 1]
        if seen and all(probes[number].title for number in unfaded or seen):
            yield from repeat(Cue(shot, None, 0, None), stop - start)
            continue
        content = _shot_content([probes[number] for number in unfaded or seen]) if seen else None
        if not unfaded:
            yield from (Cue(shot, content, float(fade), None) for fade in fades[start:stop])
            continue
        probed = times[unfaded]
        ceilings = effect_ceilings(probed, np.stack([probes[number].effect for number in unfaded]))
        by_frame = np.stack([np.interp(times[start:stop], probed, tone) for tone in ceilings.T], 1)
        by_frame += DRIFT * np.abs(times[start:stop] - times[start:stop].clip(probed[0], probed[-1]))[:, None]
        for fade, ceiling in zip(fades[start:stop], by_frame, strict=True):
            yield Cue(shot, content, float(fade), ceiling)
