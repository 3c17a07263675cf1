"""Finding a file of cameras and reading it, whichever tool wrote it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.interfaces.intrinsics import Intrinsics
from zoo.interfaces.view import View
from zoo.naming import assign
from zoo.scenes.colmap import find_colmap, read_colmap
from zoo.scenes.poses import Poses, check_count, read_json, reading_frames
from zoo.scenes.splits import TEST_FILE, TRAINING_FILE, VALIDATION_FILE
from zoo.scenes.transforms import SizeOf, pose_from_opengl, read_transforms, slashed

PATH_MODELS = {"perspective": "SIMPLE_PINHOLE", "fisheye": "SIMPLE_FISHEYE"}


def find_poses(place: Path, size_of: SizeOf = lambda name: None, needed: Sequence[str] = ()) -> Poses | None:
    """A COLMAP model is preferred for its points, unless it lacks `needed` views that transforms files have."""
    if place.is_file() and place.suffix.lower() == ".json":
        if place.name != TRAINING_FILE:
            return read_cameras(place, size_of)
        files = [place.with_name(name) for name in (TRAINING_FILE, TEST_FILE, VALIDATION_FILE)]
    else:
        folder = place.parent if place.is_file() else place
        files = sorted(folder.glob("transforms*.json"))
        if {file.name for file in files} <= {TEST_FILE, VALIDATION_FILE}:
            files = []  # they name views, but their poses are in a frame that no training view shares
        if model := find_colmap(folder):
            poses = read_colmap(model)
            if not files or len(assign(needed, [view.name for view in poses.views])) == len(set(needed)):
                return poses
    views = {view.name: view for file in files if file.is_file() for view in read_transforms(file, size_of)}
    return Poses(list(views.values())) if files else None


def read_cameras(path: Path, size_of: SizeOf = lambda name: None) -> Poses:
    """A transforms file, the original 3DGS's `cameras.json`, or nerfstudio's `camera_path.json`."""
    data = read_json(path)
    with reading_frames(path):
        if isinstance(data, list):
            check_count(len(data))
            return Poses([_view_of_3dgs(camera) for camera in data])
        if isinstance(data, dict) and "camera_path" in data:
            return _camera_path(data)
    return Poses(read_transforms(path, size_of))


def _view_of_3dgs(camera: dict[str, Any]) -> View:
    to_world = np.eye(4)
    to_world[:3, :3], to_world[:3, 3] = np.reshape(camera["rotation"], (3, 3)), np.reshape(camera["position"], 3)
    width, height = int(camera["width"]), int(camera["height"])
    intrinsics = Intrinsics("PINHOLE", width, height, [camera["fx"], camera["fy"], width / 2, height / 2])
    return View(slashed(camera["img_name"]), np.linalg.inv(to_world), intrinsics)


def _camera_path(data: dict[str, Any]) -> Poses:
    frames, views = data["camera_path"], []
    check_count(len(frames))
    if (kind := str(data.get("camera_type", "perspective")).lower()) not in PATH_MODELS:
        raise ZooError(f"a camera of type {kind!r:.40} is not drawn; export the path with a perspective camera")
    width, height = int(data["render_width"]), int(data["render_height"])
    for number, frame in enumerate(frames):
        focal = height / 2 / math.tan(math.radians(float(frame["fov"])) / 2)
        pose = pose_from_opengl(np.array(frame["camera_to_world"], float).reshape(4, 4))
        views.append(
            View(f"{number:05}", pose, Intrinsics(PATH_MODELS[kind], width, height, [focal, width / 2, height / 2]))
        )
    rate = len(views) / float(data["seconds"]) if data.get("seconds") else float(data.get("fps", 30))
    if views and not 0 < rate <= 1000:
        raise ZooError(f"a film cannot have {rate:g} frames a second")
    return Poses(views, rate=rate)
