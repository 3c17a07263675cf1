"""A scene of Gaussians in the browser, which draws them itself with viser: served, or as one file."""

import html
import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from zoo.files import write_atomic
from zoo.interfaces.renderer import SH_C0
from zoo.scenes.opening import Scene, open_scene
from zoo.scenes.paths import orbit, subject_of, up_of

HELP = "Drag to orbit, scroll or pinch to zoom, and right-drag or use two fingers to pan. W, A, S and D walk."
CAPTION = (
    '<div style="position:fixed;bottom:12px;left:12px;z-index:100;max-width:min(26em,70vw);padding:8px 12px;color:#eee;'
    'border-radius:6px;background:#000a;font:14px/1.4 sans-serif;pointer-events:none"><b>{name}</b><br>{help}</div>'
)
# In a page from disk, Chromium starts a module worker from a blob and silently drops it, so viser never sorts the
# Gaussians by depth. Refused at once, viser starts it from a data URL instead, which works.
WORKERS_FROM_DISK = """<script>
window.Worker = class extends Worker {
  constructor(url, options) {
    if (options?.type === "module" && String(url).startsWith("blob:null")) throw new Error("use a data URL");
    super(url, options);
  }
};
</script>"""
DISTANCE = 3  # from the camera to the subject: a few units are what the page's controls and half floats suit


def view(scene: str | Path, *, port: int = 8080) -> Any:
    """Serve a run or a file of Gaussians on loopback, and return the viser server. If the port is busy, the next."""
    opened = open_scene(scene)
    server = _serve(opened, port)
    server.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
    server.gui.set_panel_label(opened.name)
    server.gui.add_markdown(HELP)
    return server


def write_page(scene: Scene, path: Path) -> None:
    """The viewer and the scene in one file, which needs no server and no network."""
    with redirect_stdout(io.StringIO()):
        server = _serve(scene, 0)  # viser builds a scene only on a server
        try:
            page = server.get_scene_serializer().as_html(dark_mode=True)
        finally:
            server.stop()
    name = html.escape(scene.name)
    page = page.replace("<title>Viser</title>", f"<title>{name}</title>{WORKERS_FROM_DISK}", 1)
    head, _, tail = page.rpartition("</body>")
    write_atomic(path, f"{head}{CAPTION.format(name=name, help=HELP)}</body>{tail}".encode(errors="replace"))


def _serve(scene: Scene, port: int) -> Any:
    """Upright, and centred on the subject."""
    import viser

    means, quaternions, scales, opacities, harmonics = (tensor.detach().numpy() for tensor in scene.gaussians)
    views, points = scene.viewpoints, scene.points
    start = orbit(views, points, 1)[0]
    distance = max(float(np.linalg.norm(subject_of(views, points)[1] - start.position)), 1e-6)
    target = start.position + distance * start.ahead
    turn = Rotation.align_vectors([0, 0, 1], up_of(views))[0].as_matrix()
    turn *= DISTANCE / distance
    axes = turn @ Rotation.from_quat(quaternions + 1e-12, scalar_first=True).as_matrix() * scales[:, None]
    with redirect_stdout(io.StringIO()):  # it prints a banner, and standard output is for results
        server = viser.ViserServer("127.0.0.1", port, verbose=False)
    server.scene.configure_environment_map(None)  # Gaussians take no light, and preparing one delays the page
    colours = (harmonics[:, 0] * SH_C0 + 0.5).clip(0, 1)
    centres = (means - target) @ turn.T
    server.scene.add_gaussian_splats("scene", centres, axes @ axes.transpose(0, 2, 1), colours, opacities[:, None])
    camera = server.initial_camera
    camera.position, camera.look_at = turn @ (start.position - target), np.zeros(3)
    camera.fov = 2 * np.arctan(start.size[1] / 2 / start.intrinsics.focal)
    return server
