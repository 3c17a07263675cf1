"""`transforms.json`, as NeRF, Instant NGP and nerfstudio write it."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.interfaces.intrinsics import Intrinsics
from zoo.interfaces.view import View
from zoo.scenes.poses import check_count, read_json, reading_frames

HELD_OUT_FRAMES = "held_out_frames"  # in a run's own file
DISTORTION = {
    "OPENCV": ("k1", "k2", "p1", "p2"),
    "FULL_OPENCV": ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"),
    "OPENCV_FISHEYE": ("k1", "k2", "k3", "k4"),
}
PERSPECTIVE = ("SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "FULL_OPENCV")

SizeOf = Callable[[str], tuple[int, int] | None]


def read_transforms(path: Path, size_of: SizeOf = lambda name: None, key: str = "frames") -> list[View]:
    """`size_of` gives the size of a frame's photo, for a file that states none."""
    data = load_transforms(path, key)
    with reading_frames(path):
        return [_view(data | frame, size_of) for frame in data[key]]


def write_transforms(views: Sequence[View], path: Path, held_out: Sequence[View] = ()) -> None:
    """Upright, and without distortion: where the photos were taken from, and about what they saw."""

    def frame(view: View) -> dict[str, Any]:
        (width, height), matrix = view.size, np.eye(4)
        matrix[:3] = np.stack([np.cross(view.ahead, view.up), view.up, -view.ahead, view.position], 1)
        camera = {"w": width, "h": height, "fl_x": view.intrinsics.focal}
        return {"file_path": view.name, **camera, "transform_matrix": matrix.tolist()}

    content = {"frames": list(map(frame, views)), HELD_OUT_FRAMES: list(map(frame, held_out))}
    write_atomic(path, json.dumps(content, indent=1))


def load_transforms(path: Path, key: str = "frames") -> dict[str, Any]:
    """The file's content, in which every frame has a `file_path` with forward slashes."""
    data = read_json(path)
    frames = data.get(key) if isinstance(data, dict) else None
    if not (isinstance(frames, list) and all(isinstance(frame, dict) for frame in frames)):
        raise ZooError(f"{path} has no list of {key!r}")
    check_count(len(frames))
    for number, frame in enumerate(frames):
        frame["file_path"] = slashed(frame.get("file_path", f"{number:05}"))
    return data


def slashed(path: object) -> str:
    return str(path).replace("\\", "/")


def pose_from_opengl(matrix: np.ndarray) -> np.ndarray:
    """World to camera, from a camera-to-world matrix [3|4,4] with y up and z behind."""
    to_world = np.eye(4)
    to_world[:3] = matrix[:3]
    to_world[:3, :3] /= np.cbrt(abs(np.linalg.det(matrix[:3, :3]))) or 1  # a scaled scene has scaled axes
    return np.linalg.inv(to_world * (1, -1, -1, 1))


def _view(frame: Mapping[str, Any], size_of: SizeOf) -> View:
    name = frame["file_path"]
    size = (float(frame["w"]), float(frame["h"])) if "w" in frame or "h" in frame else size_of(name)
    if size is None:
        raise ZooError("it gives no size; add 'w' and 'h'")
    if not (frame.get("fl_x") or frame.get("camera_angle_x")):
        raise ZooError("it gives no focal length; add 'fl_x' or 'camera_angle_x'")
    focals: list[float] = []
    for axis, side in zip("xy", size, strict=True):
        angle = frame.get(f"camera_angle_{axis}")
        focals.append(float(frame.get(f"fl_{axis}") or (side / 2 / math.tan(angle / 2) if angle else focals[0])))
    model = "OPENCV_FISHEYE" if frame.get("is_fisheye") else str(frame.get("camera_model") or "OPENCV").upper()
    if model in PERSPECTIVE:
        model = "FULL_OPENCV" if any(frame.get(f"k{power}") for power in range(3, 7)) else "OPENCV"
    elif model not in DISTORTION:
        raise ZooError(f"the camera model {model!r:.40} is not read from this format; give a COLMAP model")
    centre = frame.get("cx", size[0] / 2), frame.get("cy", size[1] / 2)
    parameters = [*focals, *centre, *(frame.get(key, 0) for key in DISTORTION[model])]

    matrix = np.array(frame["transform_matrix"], float)
    if matrix.shape not in ((3, 4), (4, 4)):
        raise ZooError(f"the transform_matrix of {name} is not 4x4")
    return View(name, pose_from_opengl(matrix), Intrinsics(model, round(size[0]), round(size[1]), parameters))
