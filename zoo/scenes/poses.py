"""What a file of poses holds, and the limits on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pycolmap

from zoo.errors import ZooError, unknown
from zoo.interfaces.view import View
from zoo.media.picture import check_size

MAX_VIEWS = 5000
MAX_POSE_BYTES = 2 * 2**30
LENS_MODELS = {n: int(each) for n, each in pycolmap.CameraModelId.__members__.items() if n != "INVALID"}


def make_lens(model: str, width: float, height: float, parameters: Sequence[float]) -> pycolmap.Camera:
    if model not in LENS_MODELS:
        raise unknown("camera model", model, LENS_MODELS)
    if model == "EQUIRECTANGULAR":
        raise ZooError("a panorama cannot be splatted; cut it into perspective views first")
    if not (width >= 1 and height >= 1):
        raise ZooError(f"a camera cannot be {width:g}x{height:g} pixels")
    check_size(round(width), round(height))
    lens = pycolmap.Camera(model=model, width=round(width), height=round(height), params=list(parameters))
    if not (lens.verify_params() and np.isfinite(parameters).all() and min(lens.params[lens.focal_length_idxs()]) > 0):
        raise ZooError(f"a {model} camera has {lens.params_info}, with a positive focal length; not {parameters}")
    return lens


@dataclass(frozen=True)
class Poses:
    """What a file of poses holds: views, points [N,3], and by each view's name the indices of those that it saw."""

    views: list[View]
    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    seen: dict[str, np.ndarray] = field(default_factory=dict)


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_POSE_BYTES:
        raise ZooError(f"a file of poses or points is at most {MAX_POSE_BYTES // 2**30} GiB")
    return path.read_bytes()


def check_count(views: int) -> None:
    if views > MAX_VIEWS:
        raise ZooError(f"{views:,} views are past the limit of {MAX_VIEWS:,}; keep every few of them")
