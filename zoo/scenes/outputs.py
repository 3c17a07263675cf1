"""The files of a finished run."""

import logging
from importlib.util import find_spec
from pathlib import Path

from zoo.files import remove_drafts
from zoo.media.video import write_video
from zoo.scenes import paths
from zoo.scenes.opening import CAMERAS_FILE, SCENE_FILE, Scene
from zoo.scenes.painting import Painter
from zoo.scenes.ply import write_ply
from zoo.scenes.shots import Shots
from zoo.scenes.splat import write_splat
from zoo.scenes.spz import write_spz
from zoo.scenes.transforms import write_transforms
from zoo.scenes.viewing import write_page

log = logging.getLogger("zoo")

WRITERS = {SCENE_FILE: write_ply, "scene.spz": write_spz, "scene.splat": write_splat}
PAGE_FILE, ORBIT_FILE = "scene.html", "orbit.mp4"


def write_outputs(painter: Painter, shots: Shots, folder: Path) -> None:
    remove_drafts(folder / name for name in (*WRITERS, CAMERAS_FILE, PAGE_FILE, ORBIT_FILE))
    training, held_out = ([shot.view for shot in group] for group in (shots.training, shots.unseen))
    scene = Scene(folder.resolve().name, painter.gaussians.to("cpu"), training, held_out)
    for name, write in WRITERS.items():
        write(scene.gaussians, folder / name)
    write_transforms(training, folder / CAMERAS_FILE, held_out)
    write_page(scene, folder / PAGE_FILE)
    if find_spec("av"):
        write_video(painter.frames(paths.orbit(training, scene.points, paths.ORBIT_FRAMES)), folder / ORBIT_FILE)
    else:
        log.warning("%s is left out: it needs av, which is not installed (it has no wheel for macOS 13)", ORBIT_FILE)
