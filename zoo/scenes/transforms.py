"""`transforms.json`, as NeRF, Instant NGP and nerfstudio write it."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.interfaces.view import View
from zoo.scenes.poses import check_count, make_lens, read_bytes

FLIP = np.diag([1.0, -1, -1, 1])  # these files have y up and z behind
DISTORTION = {
    "OPENCV": ("k1", "k2", "p1", "p2"),
    "FULL_OPENCV": ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"),
    "OPENCV_FISHEYE": ("k1", "k2", "k3", "k4"),
}
PERSPECTIVE = ("SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "FULL_OPENCV")

SizeOf = Callable[[str], tuple[int, int] | None]


def read_transforms(path: Path, size_of: SizeOf = lambda name: None) -> list[View]:
    """`size_of` gives the size of a frame's photo, for a file that states none."""
    data = _load(path)
    try:
        return [_view(data | frame, size_of) for frame in data["frames"]]
    except KeyError as error:
        raise ZooError(f"{path}: a frame has no {error.args[0]!r}") from None
    except (TypeError, ValueError, ArithmeticError) as error:
        raise ZooError(f"{path}: {error}") from None


def frame_names(path: Path) -> list[str]:
    return [_name(frame) for frame in _load(path)["frames"]]


def write_transforms(views: Sequence[View], path: Path) -> None:
    """Upright, and without distortion: where the photos were taken from, and about what they saw."""
    frames = []
    for view in views:
        (width, height), focal = view.size, view.lens.mean_focal_length()
        matrix = np.eye(4)
        matrix[:3] = np.stack([np.cross(view.ahead, view.up), view.up, -view.ahead, view.position], 1)
        frames.append(
            {"file_path": view.name, "w": width, "h": height, "fl_x": focal, "transform_matrix": matrix.tolist()}
        )
    write_atomic(path, json.dumps({"frames": frames}, indent=1))


def _load(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        mend = "; write paths with / or \\\\" if "escape" in str(error) else ""
        raise ZooError(f"{path} is not JSON: {error}{mend}") from None
    frames = data.get("frames") if isinstance(data, dict) else None
    if not (isinstance(frames, list) and all(isinstance(frame, dict) for frame in frames)):
        raise ZooError(f"{path} has no list of 'frames'")
    check_count(len(frames))
    for number, frame in enumerate(frames):
        frame.setdefault("file_path", f"{number:05}")
    return data


def _name(frame: Mapping[str, Any]) -> str:
    return str(frame["file_path"]).replace("\\", "/")


def _view(frame: Mapping[str, Any], size_of: SizeOf) -> View:
    name = _name(frame)
    size = (float(frame["w"]), float(frame["h"])) if "w" in frame or "h" in frame else size_of(name)
    if size is None:
        raise ZooError("it gives no size; add 'w' and 'h'")
    if "fl_x" not in frame and "camera_angle_x" not in frame:
        raise ZooError("it gives no focal length; add 'fl_x' or 'camera_angle_x'")
    focals: list[float] = []
    for axis, side in zip("xy", size, strict=True):
        angle = frame.get(f"camera_angle_{axis}")
        focals.append(float(frame.get(f"fl_{axis}") or (side / 2 / math.tan(angle / 2) if angle else focals[0])))
    model = "OPENCV_FISHEYE" if frame.get("is_fisheye") else frame.get("camera_model", "OPENCV")
    if model in PERSPECTIVE:
        model = "FULL_OPENCV" if any(frame.get(f"k{power}") for power in range(3, 7)) else "OPENCV"
    elif model not in DISTORTION:
        raise ZooError(f"the camera model {model!r:.40} is not read from this format; give a COLMAP model")
    centre = frame.get("cx", size[0] / 2), frame.get("cy", size[1] / 2)
    parameters = [float(each) for each in (*focals, *centre, *(frame.get(key, 0) for key in DISTORTION[model]))]

    matrix, to_world = np.array(frame["transform_matrix"], float), np.eye(4)
    if matrix.shape not in ((3, 4), (4, 4)):
        raise ZooError(f"the transform_matrix of {name} is not 4x4")
    to_world[:3] = matrix[:3]
    to_world[:3, :3] /= np.cbrt(abs(np.linalg.det(matrix[:3, :3]))) or 1  # a scaled scene has scaled axes
    return View(name, np.linalg.inv(to_world @ FLIP), make_lens(model, size[0], size[1], parameters))
