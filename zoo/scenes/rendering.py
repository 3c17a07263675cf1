"""`zoo.render`: pictures and videos of a scene of Gaussians."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from zoo.engines.torch_engine import choose_device
from zoo.errors import ZooError
from zoo.files import refuse_existing
from zoo.interfaces.pipeline import Transform, unchanged
from zoo.interfaces.renderer import Gaussians, Renderer, renderer_for
from zoo.interfaces.view import View
from zoo.media.picture import PICTURE_SUFFIXES, VIDEO_SUFFIXES, Picture
from zoo.media.video import write_video
from zoo.media.writing import write_picture
from zoo.naming import short_names
from zoo.ops.pixels import from_float
from zoo.progress import progress_bar
from zoo.scenes.capture import find_poses
from zoo.scenes.paths import orbit, surrounding, through
from zoo.scenes.ply import read_ply
from zoo.scenes.poses import check_count
from zoo.scenes.transforms import read_transforms

SCENE_FILE, CAMERAS_FILE = "scene.ply", "cameras.json"
ORBIT_FRAMES = 120


@dataclass(frozen=True)
class Painter:
    """Draws views of Gaussians as their own cameras would have taken them. `finish` changes each picture [3,H,W]."""

    gaussians: Gaussians
    renderer: Renderer
    finish: Transform = unchanged

    @torch.no_grad()
    def draw(self, view: View, size: tuple[int, int] | None = None) -> np.ndarray:
        """8-bit [H,W,3]."""
        size = size or view.size
        camera = view.pinhole(size)
        picture = self.renderer.render(self.gaussians, camera).colour.permute(2, 0, 1).clamp(0, 1)
        return from_float(view.distort(self.finish(picture.cpu()), camera, size).permute(1, 2, 0).numpy(), np.uint8)

    def frames(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        with progress_bar("rendering", len(views)) as show:
            for number, view in enumerate(views):
                yield self.draw(view)
                show(number + 1, "")


def open_scene(source: str | Path) -> tuple[Gaussians, list[View]]:
    """A run's folder or a PLY file, with the views that it was made from, or else some round it."""
    path = Path(source).expanduser()
    if path.is_dir() and not (path := path / SCENE_FILE).is_file():
        raise ZooError(f"{path.parent} has no {SCENE_FILE}; give a finished run of zoo reconstruct, or a PLY file")
    gaussians, cameras = read_ply(path), path.with_name(CAMERAS_FILE)
    if not len(gaussians.means):
        raise ZooError(f"{path} holds no Gaussians")
    ours = path.name == SCENE_FILE and cameras.is_file()
    return gaussians, read_transforms(cameras) if ours else surrounding(gaussians.means.numpy())


def render(
    scene: str | Path,
    out: str | Path,
    *,
    cameras: str | Path | None = None,
    frames: int | None = None,
    device: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Draw a run or a PLY file into a video, or into a folder of PNG files.

    cameras: a transforms file or a COLMAP model. Without it, the path is an orbit.
    frames: how many to draw along the path. Without it, each camera is drawn once, or a video glides through them.
    """
    target = Path(out).expanduser()
    video = target.suffix.lower() in VIDEO_SUFFIXES
    if target.suffix.lower() in PICTURE_SUFFIXES:
        raise ZooError(f"{target}: give a folder for pictures, or a name that ends in .mp4")
    refuse_existing(target, overwrite)
    if frames is not None and frames < 1:
        raise ZooError(f"frames is at least 1, not {frames}")
    check_count(frames or 0)
    gaussians, taken = open_scene(scene)
    if cameras is None:
        views = orbit(taken, gaussians.means.numpy(), frames or ORBIT_FRAMES)
    elif (poses := find_poses(Path(cameras).expanduser(), lambda name: taken[0].size)) and poses.views:
        views = through(poses.views, frames or max(len(poses.views), ORBIT_FRAMES)) if frames or video else poses.views
    else:
        raise ZooError(f"{cameras} holds no cameras; give a transforms.json or a COLMAP model")
    chosen = choose_device(device)
    pictures = Painter(gaussians.to(chosen), renderer_for(chosen)).frames(views)
    if video:
        write_video(pictures, target)
    else:
        for picture, name in zip(pictures, short_names([view.name for view in views]), strict=True):
            write_picture(Picture(picture), target / f"{name}.png")
    return target
