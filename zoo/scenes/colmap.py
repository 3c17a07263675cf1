"""COLMAP models, binary or text.

They are parsed here, since pycolmap stumbles on a byte-order mark, cuts a name at its first space, and trusts
the counts of a damaged file.
"""

import io
import math
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pycolmap
from scipy.spatial.transform import Rotation

from zoo.errors import ZooError
from zoo.interfaces.view import View
from zoo.naming import in_number_order
from zoo.scenes.poses import LENS_MODELS, Poses, check_count, make_lens, read_bytes

Records = Iterator[tuple[Any, ...]]


def is_colmap(folder: Path) -> bool:
    return any((folder / f"cameras{suffix}").is_file() for suffix in (".bin", ".txt"))


def read_colmap(folder: Path) -> Poses:
    binary = (folder / "cameras.bin").is_file()

    def read(stem: str, from_binary: Callable[..., Records], from_text: Callable[..., Records]) -> list[Any]:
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

    lenses = dict(read("cameras", _binary_cameras, _text_cameras))
    images, views = read("images", _binary_images, _text_images), []
    check_count(len(images))
    for name, _, camera, pose in sorted(images, key=lambda image: in_number_order(image[0])):
        if camera not in lenses:
            raise ZooError(f"{folder}: {name} uses camera {camera}, which the model does not have")
        views.append(View(name.replace("\\", "/"), pose, lenses[camera]))
    points = [each for each in read("points3D", _binary_points, _text_points) if all(map(math.isfinite, each[0]))]
    return with_points(views, points, {number: name.replace("\\", "/") for name, number, _, _ in images})


def with_points(views: list[View], points: Sequence[tuple[Any, Iterable[int]]], names: dict[int, str]) -> Poses:
    """Each point comes with the numbers of the images that saw it, which `names` maps to the views' names."""
    seen = defaultdict(list)
    for index, (_, images) in enumerate(points):
        for image in images:
            seen[image].append(index)
    places = np.array([place for place, _ in points], float).reshape(-1, 3)
    return Poses(views, places, {name: np.array(seen[image], int) for image, name in names.items()})


def _pose(w: float, x: float, y: float, z: float, *shift: float) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat([x, y, z, w]).as_matrix(), shift
    return pose


def _take(file: io.BytesIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _binary_cameras(file: io.BytesIO) -> Records:
    names = {number: name for name, number in LENS_MODELS.items()}
    for _ in range(_take(file, "Q")[0]):
        camera, model, width, height = _take(file, "IiQQ")
        if model not in names:
            raise ValueError(f"there is no camera model {model}")
        count = len(pycolmap.Camera.create_from_model_name(0, names[model], 1, 1, 1).params)
        yield camera, make_lens(names[model], width, height, _take(file, f"{count}d"))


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
        yield int(camera), make_lens(model, float(width), float(height), list(map(float, parameters)))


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
