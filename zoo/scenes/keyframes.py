"""The sharp, well-spaced frames of a video, which then stand in for photos."""

import logging
import shutil
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d
from torch import Tensor
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.media.picture import Picture
from zoo.media.video_reading import count_frames, read_frames
from zoo.media.writing import write_picture
from zoo.ops.pixels import to_float
from zoo.progress import progress_bar
from zoo.scenes.photos import fitted

log = logging.getLogger("zoo")

STRETCHES = 400  # that a clip is cut into; the sharpest frame of each is a candidate
LOOKS = 6  # at most, at the frames of a stretch
FEWEST, MOST = 40, 200  # keyframes
SPACING = 0.5  # between keyframes, as a change in their thumbnails, for which 1.4 is a wholly new picture
STRIDE = 0.4
SHAKEN = 0.6  # of the sharpness of the frames beside it, under which a frame is never chosen
THUMBNAIL = 12
STILL = 0.3  # a clip whose thumbnails all lie within this of its first shows no depth


class Candidate(NamedTuple):
    file: Path
    sharpness: float
    thumbnail: np.ndarray


def keyframes(video: Path, folder: Path, pixels: int) -> dict[str, Path]:
    """By name, written into `folder` with about so many pixels, unless they are there already."""
    if not folder.exists():
        draft = folder.with_name(f".{folder.name}")  # so that a kill leaves no half set
        shutil.rmtree(draft, ignore_errors=True)
        candidates = _candidates(video, draft, pixels)
        thumbnails = np.array([candidate.thumbnail for candidate in candidates])
        if np.abs(thumbnails - thumbnails[0]).max(initial=0) < STILL:
            shutil.rmtree(draft)
            raise ZooError(f"{video}: the camera does not move, which shows no depth; walk around the subject")
        chosen = set(well_spaced(thumbnails, np.array([candidate.sharpness for candidate in candidates])))
        for number, candidate in enumerate(candidates):
            if number not in chosen:
                candidate.file.unlink()
        draft.rename(folder)
        log.info("chose %d frames of %s", len(chosen), video)
    return {path.name: path for path in sorted(folder.glob("*.png"))}


def well_spaced(thumbnails: np.ndarray, sharpness: np.ndarray) -> list[int]:
    """The sharpest in each equal share of the motion, so that a pause gets few and a quick turn many."""
    travelled = _travelled(thumbnails)
    count = int(np.clip(travelled[-1] / SPACING, FEWEST, MOST))
    shares, within = np.divmod(travelled / (travelled[-1] * 1.0001 + 1e-9) * count, 1)
    merit = sharpness * (1 - 0.3 * np.abs(within - 0.5))  # or two shares could choose frames side by side
    steady = np.flatnonzero(sharpness >= SHAKEN * maximum_filter1d(sharpness, 5))
    return [int(max(members, key=merit.__getitem__)) for _, members in groupby(steady, shares.__getitem__)]


def _travelled(thumbnails: np.ndarray) -> np.ndarray:
    """The motion up to each, measured in long strides so that noise and a trembling hand do not add up."""
    travelled, start = np.zeros(len(thumbnails)), 0
    for number in range(1, len(thumbnails)):
        stride = np.sqrt(np.square(thumbnails[number] - thumbnails[start]).mean())
        travelled[number] = max(travelled[number - 1], travelled[start] + stride)
        if stride > STRIDE:
            start = number
    return travelled


def _candidates(video: Path, folder: Path, pixels: int) -> list[Candidate]:
    """One pass, which holds two frames at a time."""
    total = count_frames(video)
    first = next(read_frames(video), None)
    if first is None or total < 3:
        raise ZooError(f"{video} has only {total} frames; film for ten seconds or more")
    side = max(fitted(first[1].shape[:2], pixels))
    looked_at = range(0, total, -(-total // (STRETCHES * LOOKS)))
    frames = zip(looked_at, read_frames(video, side, looked_at), strict=False)
    candidates = []
    with progress_bar("choosing frames", total) as show:
        for _, stretch in groupby(frames, lambda numbered: numbered[0] * STRETCHES // total):
            scored = ((_sharpness(grey := _grey(frame)), number, frame, grey) for number, (_, frame) in stretch)
            sharpness, number, frame, grey = max(scored, key=lambda entry: entry[0])
            write_picture(Picture(frame), file := folder / f"{number:06}.png")
            thumbnail = F.adaptive_avg_pool2d(grey, THUMBNAIL).flatten().sqrt().numpy()
            candidates.append(Candidate(file, sharpness, (thumbnail - thumbnail.mean()) / (thumbnail.std() + 0.01)))
            show(number + 1, "")
    return candidates


def _grey(frame: np.ndarray) -> Tensor:
    """[1,h,w], halved, which averages away much of a dark frame's noise."""
    return F.avg_pool2d(torch.from_numpy(to_float(frame[None, :, :, 1])), 2, ceil_mode=True)


def _sharpness(grey: Tensor) -> float:
    """A shake blurs one direction alone, so both count."""
    return float((grey.diff(dim=1).square().mean() * grey.diff(dim=2).square().mean()).sqrt())
