"""`zoo.render`: pictures and videos of a scene of Gaussians."""

import logging
from pathlib import Path

from zoo.engines.torch_engine import choose_device
from zoo.errors import ZooError
from zoo.files import refuse_existing
from zoo.interfaces.renderer import renderer_for
from zoo.interfaces.view import View
from zoo.media.picture import PICTURE_SUFFIXES, Picture
from zoo.media.video import write_video
from zoo.media.video_formats import VIDEO_SUFFIXES
from zoo.media.writing import write_picture
from zoo.naming import short_names
from zoo.scenes import paths
from zoo.scenes.aligning import into_frame
from zoo.scenes.cameras import find_poses, read_cameras
from zoo.scenes.opening import Scene, open_scene
from zoo.scenes.painting import Painter
from zoo.scenes.photos import same_shape
from zoo.scenes.poses import Poses, check_count

log = logging.getLogger("zoo")

MAX_SIDE = 8192


def render(
    scene: str | Path,
    out: str | Path,
    *,
    cameras: str | Path | None = None,
    frames: int | None = None,
    size: tuple[int, int] | None = None,
    device: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Draw a run, or a PLY, SPZ or `.splat` file, into a video or a folder of PNG files.

    cameras: a transforms file, a COLMAP model, 3DGS's cameras.json or nerfstudio's camera_path.json. Without it, the
        path is an orbit.
    frames: how many to draw along the path. Without it, each camera is drawn once, or a video glides through them.
    size: width and height, in place of the cameras' own. In another shape, they still show all that they did.
    """
    target = Path(out).expanduser()
    video = target.suffix.lower() in VIDEO_SUFFIXES
    if target.suffix.lower() in PICTURE_SUFFIXES:
        raise ZooError(f"{target}: give a folder for pictures, or a name that ends in .mp4")
    refuse_existing(target, overwrite)
    if frames is not None and frames < 1:
        raise ZooError(f"frames is at least 1, not {frames}")
    if size is not None and not (len(size) == 2 and all(2 <= side <= MAX_SIDE for side in size)):
        raise ZooError(f"a size is a width and a height, each from 2 to {MAX_SIDE}; not {size}")
    check_count(frames or 0)
    opened, rate = open_scene(scene), None
    if cameras is None:
        views = paths.orbit(opened.viewpoints, opened.points, frames or paths.ORBIT_FRAMES, size)
    else:
        poses = _cameras(opened, Path(cameras).expanduser(), size)
        views, rate = poses.views, poses.rate
        if frames or (video and not rate):
            views = paths.through(views, frames or max(len(views), paths.ORBIT_FRAMES))
    if size:
        views = [view if same_shape(view.size, size) else paths.reframed(view, size) for view in views]
    chosen = choose_device(device)
    pictures = Painter(opened.gaussians.to(chosen), renderer_for(chosen)).frames(views, size)
    if video:
        write_video(pictures, target, max(round(rate or 30), 1))
    else:
        for picture, name in zip(pictures, short_names([view.name for view in views]), strict=True):
            write_picture(Picture(picture), target / f"{name}.png")
    return target


def _cameras(scene: Scene, source: Path, size: tuple[int, int] | None) -> Poses:
    """In the scene's frame."""
    if not source.exists():
        raise ZooError(f"{source} does not exist")
    unstated = scene.training[0].size if scene.training else size or scene.viewpoints[0].size
    poses = (read_cameras if source.suffix.lower() == ".json" else find_poses)(source, lambda name: unstated)
    if not (poses and poses.views):
        raise ZooError(f"{source} holds no cameras; give a transforms.json, a COLMAP model or a camera path")
    views: list[View] = poses.views if poses.rate else into_frame(scene, poses.views, source)
    if not any(paths.in_sight([view], scene.points).any() for view in views):
        problem = f"no camera of {source} faces the scene"
        if scene.training:
            raise ZooError(f"{problem}; give cameras in the frame that it was made in")
        log.warning("%s", problem)  # a lone file may be a small piece of what the cameras saw
    return Poses(views, rate=poses.rate)
