"""A scene of Gaussians in the browser, which draws them itself."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from zoo.errors import import_extra
from zoo.interfaces.renderer import SH_C0
from zoo.scenes.paths import focus, orbit
from zoo.scenes.rendering import open_scene


def view(scene: str | Path, *, port: int = 8080) -> Any:
    """Serve a run or a PLY file on loopback, and return the viser server. It takes the next port if this is busy."""
    viser = import_extra("viser", "ui")
    gaussians, views = open_scene(scene)
    means, quaternions, scales, opacities, harmonics = (each.numpy() for each in gaussians)
    start, target = orbit(views, means, 1)[0], focus(views, means)
    distance = max(float(np.linalg.norm(target - start.position)), 1e-6)
    # Upright, centred and a few units across, which is what the page's controls and half floats suit.
    turn = Rotation.align_vectors([0, 0, 1], np.mean([each.up for each in views], 0))[0].as_matrix()
    turn *= 3 / distance
    axes = turn @ Rotation.from_quat(quaternions + 1e-12, scalar_first=True).as_matrix() * scales[:, None]
    server = viser.ViserServer("127.0.0.1", port, verbose=False)
    server.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
    colours = (harmonics[:, 0] * SH_C0 + 0.5).clip(0, 1)
    centres = (means - target) @ turn.T
    server.scene.add_gaussian_splats("scene", centres, axes @ axes.transpose(0, 2, 1), colours, opacities[:, None])
    camera = server.initial_camera
    camera.position = turn @ (start.position - target)
    camera.look_at = turn @ (start.position + distance * start.ahead - target)
    camera.fov = 2 * np.arctan(start.size[1] / 2 / start.lens.mean_focal_length())
    return server
