"""COLMAP models, binary or text.

They are parsed here, since pycolmap may not share a process with torch, stumbles on a byte-order mark, cuts a name
at its first space, and trusts the counts of a damaged file.
"""

import io
import math
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from zoo.errors import ZooError
from zoo.interfaces.intrinsics import CAMERA_MODELS, Intrinsics
from zoo.interfaces.view import View
from zoo.naming import in_number_order
from zoo.scenes.poses import Poses, check_count, read_bytes

MODEL_FOLDERS = ("sparse", "colmap_sparse", "colmap/sparse", "colmap_text", ".")
CAMERA_FILES = ("cameras.bin", "cameras.txt")

Records = Iterator[tuple[Any, ...]]


def find_colmap(place: Path) -> Path | None:
    """The model with the most images. COLMAP numbers one for each part of a capture that it could not join."""
    parents = [place / name for name in MODEL_FOLDERS]
    numbered = [folder for parent in parents for folder in sorted(parent.glob("[0-9]*")) if folder.name.isdecimal()]
    models = [folder for folder in (*numbered, *parents) if any((folder / name).is_file() for name in CAMERA_FILES)]
    if len(models) < 2:
        return models[0] if models else None
    return max(models, key=lambda folder: len(_read(folder, "images", _binary_images, _text_images)))


def read_colmap(folder: Path) -> Poses:
    cameras = dict(_read(folder, "cameras", _binary_cameras, _text_cameras))
    images, views = _read(folder, "images", _binary_images, _text_images), []
    check_count(len(images))
    for name, _, camera, pose in sorted(images, key=lambda image: in_number_order(image[0])):
        if camera not in cameras:
            raise ZooError(f"{folder}: {name} uses camera {camera}, which the model does not have")
        views.append(View(name.replace("\\", "/"), pose, cameras[camera]))
    points: list[Any] = []
    seen = defaultdict(list)
    for point, track in _read(folder, "points3D", _binary_points, _text_points):
        if all(map(math.isfinite, point)):
            for image in track:
                seen[image].append(len(points))
            points.append(point)
    by_name = {name.replace("\\", "/"): np.array(seen[image], int) for name, image, _, _ in images}
    return Poses(views, np.array(points, float).reshape(-1, 3), by_name)


def _read(folder: Path, stem: str, from_binary: Callable[..., Records], from_text: Callable[..., Records]) -> list[Any]:
    binary = (folder / "cameras.bin").is_file()
    path = folder / f"{stem}.{'bin' if binary else 'txt'}"
    if stem == "points3D" and not path.exists():
        return []
    try:
        content = read_bytes(path)
        if binary:
            return list(from_binary(io.BytesIO(content)))
        return list(from_text(line.strip() for line in content.decode("utf-8-sig").splitlines()))
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise ZooError(f"{path} holds text that is not UTF-8; save it as UTF-8") from None
    except (ValueError, IndexError, OverflowError, struct.error) as error:
        raise ZooError(f"{path} is damaged or cut short ({error})") from None


def _pose(w: float, x: float, y: float, z: float, *shift: float) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat([x, y, z, w]).as_matrix(), shift
    return pose


def _take(file: io.BytesIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _binary_cameras(file: io.BytesIO) -> Records:
    names = dict(enumerate(CAMERA_MODELS))
    for _ in range(_take(file, "Q")[0]):
        camera, model, width, height = _take(file, "IiQQ")
        if model not in names:
            raise ValueError(f"there is no camera model {model}")
        count = len(CAMERA_MODELS[names[model]].split())
        yield camera, Intrinsics(names[model], width, height, _take(file, f"{count}d"))


def _binary_images(file: io.BytesIO) -> Records:
    content = file.getvalue()
    for _ in range(_take(file, "Q")[0]):
        number, *pose, camera = _take(file, "I7dI")
        name = file.read(content.index(0, file.tell()) + 1 - file.tell())[:-1].decode()
        file.seek(24 * _take(file, "Q")[0], io.SEEK_CUR)
        yield name, number, camera, _pose(*pose)


def _binary_points(file: io.BytesIO) -> Records:
    for _ in range(_take(file, "Q")[0]):
        *point, track = _take(file, "8x3d11xQ")
        yield point, _take(file, f"{2 * track}I")[::2]


def _data(lines: Iterator[str]) -> Iterator[str]:
    return (line for line in lines if line and not line.startswith("#"))


def _text_cameras(lines: Iterator[str]) -> Records:
    for camera, model, width, height, *parameters in map(str.split, _data(lines)):
        yield int(camera), Intrinsics(model, round(float(width)), round(float(height)), list(map(float, parameters)))


def _text_images(lines: Iterator[str]) -> Records:
    # Each image has a second line, of features, which is all numbers. When it is empty, editors often drop it.
    for line in _data(lines):
        if line.strip(" \t0123456789.e+-"):
            number, w, x, y, z, *shift, camera, name = line.split(maxsplit=9)
            yield name, int(number), int(camera), _pose(*map(float, (w, x, y, z, *shift)))


def _text_points(lines: Iterator[str]) -> Records:
    for line in _data(lines):
        _, x, y, z, *rest = line.split()
        yield (float(x), float(y), float(z)), list(map(int, rest[4::2]))
