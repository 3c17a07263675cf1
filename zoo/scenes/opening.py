"""A run's folder or a file of Gaussians, with what is known of the cameras that it was made from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from zoo.errors import ZooError
from zoo.interfaces.renderer import Gaussians
from zoo.interfaces.view import View
from zoo.scenes.cameras import read_cameras
from zoo.scenes.paths import solid_points, surrounding
from zoo.scenes.ply import read_ply
from zoo.scenes.poses import read_json
from zoo.scenes.splat import read_splat
from zoo.scenes.spz import GZIP_MAGIC, MAGIC, read_spz
from zoo.scenes.transforms import HELD_OUT_FRAMES, read_transforms

SCENE_FILE, CAMERAS_FILE = "scene.ply", "cameras.json"


@dataclass(frozen=True)
class Scene:
    """`training` and `held_out` are the views of the run that made it. Another tool's file has none."""

    name: str
    gaussians: Gaussians
    training: list[View]
    held_out: list[View]

    @cached_property
    def points(self) -> np.ndarray:
        return solid_points(self.gaussians)

    @property
    def viewpoints(self) -> list[View]:
        """Where it can be expected to look right from."""
        return self.training or surrounding(self.points)


def open_scene(source: str | Path) -> Scene:
    path = Path(source).expanduser()
    if path.is_dir() and not (path := path / SCENE_FILE).is_file():
        raise ZooError(
            f"{path.parent} has no {SCENE_FILE}; give a finished run of zoo reconstruct, or a file of Gaussians"
        )
    gaussians, cameras = read_gaussians(path), path.with_name(CAMERAS_FILE)
    if not len(gaussians.means):
        raise ZooError(f"{path} holds no Gaussians")
    if path.stem != Path(SCENE_FILE).stem or not cameras.is_file():
        return Scene(path.stem, gaussians, [], [])
    held_out = read_transforms(cameras, key=HELD_OUT_FRAMES) if HELD_OUT_FRAMES in read_json(cameras) else []
    return Scene(path.resolve().parent.name, gaussians, read_cameras(cameras).views, held_out)


def read_gaussians(path: Path) -> Gaussians:
    """A `.splat` has no header, so it is told by its name; the others are told by their content."""
    with path.open("rb") as file:
        start = file.read(6).removeprefix(b"\xef\xbb\xbf")
    if path.suffix.lower() == ".splat" and not start.startswith((b"ply\n", b"ply\r")):
        return read_splat(path)
    if start.startswith((GZIP_MAGIC, MAGIC)):
        return read_spz(path)
    if start.startswith(b"ply"):
        return read_ply(path)
    raise ZooError(f"{path} is not a PLY, SPZ or .splat file of Gaussians")
