"""Matches and poses from photos, by pycolmap in another process."""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.interfaces.view import View
from zoo.media.picture import Picture
from zoo.media.writing import write_picture
from zoo.ops.pixels import from_float
from zoo.scenes.colmap import read_colmap
from zoo.scenes.photos import ScaledPhoto, fitted, resized, size_of

MATCHED_PIXELS = 1_000_000  # SIFT doubles a picture, and more pixels than this cost much and add little
MATCHED_WHOLE = 64  # photos, up to which every pair is tried
ENOUGH = 0.5  # the share of photos that must register
ADVICE = (
    "walk around the subject rather than turning on the spot; keep the zoom fixed and the camera steady; and keep "
    "textured things in view"
)

Pair = tuple[int, int]


class Matches(NamedTuple):
    keypoints: list[np.ndarray]  # [K,2] for each photo, which spans -1 to 1
    pairs: dict[Pair, np.ndarray]  # for two photos' numbers, the indices [M,2] of their keypoints that match


def require_pycolmap(missing: str) -> None:
    if find_spec("pycolmap") is None:
        raise ZooError(
            f"finding {missing} needs pycolmap, which is not installed (it has no wheel for Linux on Arm or Intel "
            "Macs); install it, or give photos with a COLMAP model that has points"
        )


def estimate_poses(photos: Mapping[str, ScaledPhoto], folder: Path, sequential: bool = False) -> None:
    """Write a COLMAP model of the upright photos at their own sizes. A video's frames are `sequential`."""
    thumbnails = torch.stack([F.adaptive_avg_pool2d(photo.pixels.float(), 12).flatten() for photo in photos.values()])
    thumbnails = F.normalize(thumbnails - thumbnails.mean(1, keepdim=True))
    unlikeness = torch.cdist(thumbnails, thumbnails).numpy()
    if sequential:  # the few look-alikes close loops
        pairs = nearest_pairs(unlikeness, 4) | _following(len(photos), (1, 2, 3, 4, 6, 9, 14))
    elif len(photos) > MATCHED_WHOLE:
        pairs = nearest_pairs(unlikeness, 20) | _following(len(photos), range(1, 10))
    else:
        pairs = set(combinations(range(len(photos)), 2))
    originals = {_file(number): (name, photo.size) for number, (name, photo) in enumerate(photos.items())}
    with _run_sfm(list(photos.values()), pairs, originals=originals) as work:
        if (registered := len(read_colmap(work / "model").views)) < max(ENOUGH * len(photos), 3):
            first = "Take 20 or more photos that each share two thirds of their view with another"
            kind, first = ("frames", "Film slowly") if sequential else ("photos", first)
            raise ZooError(f"only {registered} of {len(photos)} {kind} registered. {first}; {ADVICE}")
        draft = folder.with_name(f".{folder.name}")  # so that a kill leaves no half model
        shutil.copytree(work / "model", draft, dirs_exist_ok=True)
    draft.rename(folder)


def match_posed(views: Sequence[View], photos: Sequence[ScaledPhoto]) -> Matches:
    """Each photo's matches with those taken from near it."""
    pairs = sorted(nearest_pairs(view_distances(views, views), 8))
    with _run_sfm(photos, set(pairs)) as work, np.load(work / "matches.npz") as arrays:
        sizes = [fitted(size_of(photo.pixels), MATCHED_PIXELS) for photo in photos]
        keypoints = [2 * arrays[_file(number)] / size - 1 for number, size in enumerate(sizes)]
        inliers = {(a, b): arrays.get(f"{_file(a)} {_file(b)}", ()) for a, b in pairs}
    return Matches(keypoints, {pair: indices.astype(int) for pair, indices in inliers.items() if len(indices)})


def view_distances(views: Sequence[View], others: Sequence[View]) -> np.ndarray:
    """How far apart views are [V,O], in place and direction together."""
    unit = max(np.std([view.position for view in others], 0).max(), 1e-9)
    ours, theirs = (np.array([[*view.position / unit, *view.ahead] for view in group]) for group in (views, others))
    return torch.cdist(torch.from_numpy(ours), torch.from_numpy(theirs)).numpy()


def nearest_pairs(distances: np.ndarray, count: int) -> set[Pair]:
    pairs = ((a, int(b)) for a, row in enumerate(distances) for b in row.argsort()[: count + 1] if a != b)
    return {(min(pair), max(pair)) for pair in pairs}


def _following(count: int, steps: Sequence[int]) -> set[Pair]:
    return {(number, number + step) for step in steps for number in range(count - step)}


@contextmanager
def _run_sfm(photos: Sequence[ScaledPhoto], pairs: set[Pair], **task: Any) -> Iterator[Path]:
    """The folder in which `sfm` has done its work."""
    with TemporaryDirectory() as scratch:
        work, by_camera = Path(scratch), defaultdict(list)
        for number, photo in enumerate(photos):
            write_picture(Picture(_stretched(photo.pixels)), work / _file(number))
            by_camera[photo.camera].append(_file(number))
        task["pairs"] = [(_file(a), _file(b)) for a, b in sorted(pairs)]
        task |= {"cameras": list(by_camera.values()), "threads": torch.get_num_threads()}
        (work / "task.json").write_text(json.dumps(task))
        command = [sys.executable, "-P", str(Path(__file__).with_name("sfm.py")), scratch]
        with (
            (work / "log").open("wb") as log,
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log) as process,
        ):
            status = process.wait()
        if status:
            last_words = (work / "log").read_text(errors="replace").strip().rpartition("\n")[2]
            raise ZooError(f"pycolmap failed with status {status}: {last_words or 'perhaps it ran out of memory'}")
        yield work


def _file(number: int) -> str:
    return f"{number:05}.png"


def _stretched(pixels: Tensor) -> np.ndarray:
    """Grey, and bright enough for SIFT's fixed threshold even if enhancement was skipped."""
    grey = resized(pixels.float().mean(0, keepdim=True), fitted(size_of(pixels), MATCHED_PIXELS))[0, ..., None].numpy()
    return from_float(grey / max(float(np.quantile(grey[::4, ::4], 0.99)), 0.02), np.uint8)
