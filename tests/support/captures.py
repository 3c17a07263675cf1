"""A small synthetic capture, whose true scene is known."""

import json
from dataclasses import asdict, replace

import numpy as np
import torch
from samples import save
from scipy.spatial.transform import Rotation

from zoo.interfaces.intrinsics import Intrinsics
from zoo.interfaces.renderer import SH_C0, Gaussians, renderer_for
from zoo.interfaces.view import View
from zoo.scenes.painting import Painter
from zoo.scenes.paths import looking

HELD_OUT = ("3", "8")
QUICK = {"scene.steps": 12, "scene.gaussians": 1000, "scene.head_steps": 20, "scene.minutes": None}


def true_scene(count=1500):
    """A bumpy, speckled wall."""
    generator = torch.Generator().manual_seed(0)
    x, y = 5 * torch.rand(2, count, generator=generator) - 2.5
    means = torch.stack([x, y, 0.5 * (2 * x).sin() * (2 * y).cos()], 1)
    colours = (
        0.15 + 0.5 * torch.rand(count, 1, 1, generator=generator) + 0.2 * torch.rand(count, 1, 3, generator=generator)
    )
    sizes = torch.full((count, 3), 3.3 / count**0.5)
    return Gaussians(means, torch.ones(count, 4), sizes, torch.full([count], 0.95), (colours - 0.5) / SH_C0)


def true_views(size=(64, 48), count=12, distortion=0.08):
    width, height = size
    intrinsics = Intrinsics(
        "OPENCV", width, height, [1.3 * width, 1.35 * width, 0.49 * width, 0.52 * height, distortion, 0, 0, 0]
    )
    angles = np.linspace(-0.4, 0.4, count)
    places = 4 * np.stack([np.sin(angles), 0.1 * np.cos(19 * angles), -np.cos(angles)], 1)
    poses = [looking("", place, -place, np.array([0, -1, 0]), size, 1).pose for place in places]
    return [View(f"{number}.png", pose, intrinsics) for number, pose in enumerate(poses)]


def reoriented(views):
    """In a frame that is turned, scaled and shifted, as nerfstudio's and Instant NGP's are."""
    turn = Rotation.from_rotvec([2.2, 0.4, -0.3]).as_matrix()
    poses = [np.c_[view.pose[:3, :3] @ turn.T, 0.4 * view.pose[:3, 3]] for view in views]
    shifted = np.eye(4) + np.outer([30, -2, 1, 0], [0, 0, 0, 1])
    return [replace(view, pose=np.r_[pose, [[0, 0, 0, 1]]] @ shifted) for view, pose in zip(views, poses, strict=True)]


def write_photos(root, views, scene):
    painter = Painter(scene, renderer_for(torch.device("cpu")))
    for view in views:
        save(root / "high" / view.name, bright := painter.draw(view))
        save(root / "low" / view.name, bright // 5)


def write_colmap(folder, views, points=(), text=False):
    """By pycolmap, so that our reader is tested against COLMAP's own writer."""
    import pycolmap  # not at the top: loaded before zlib, it corrupts the heap when a PNG is saved

    model = pycolmap.Reconstruction()
    for number, view in enumerate(views, 1):
        model.add_camera_with_trivial_rig(pycolmap.Camera(camera_id=number, **asdict(view.intrinsics)))
        image = pycolmap.Image(name=view.name, keypoints=np.ones((number % 3, 2)), camera_id=number, image_id=number)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(view.pose[:3]))
    for point in points:
        model.add_point3D(point, pycolmap.Track())
    folder.mkdir(parents=True, exist_ok=True)
    (model.write_text if text else model.write_binary)(folder)
    return folder


def write_frames(path, views):
    fx, fy, cx, cy, k1, *_ = views[0].intrinsics.params
    frames = [
        {"file_path": f"high/{view.name}", "transform_matrix": (np.linalg.inv(view.pose) * [1, -1, -1, 1]).tolist()}
        for view in views
    ]
    shared = {"fl_x": fx, "fl_y": fy, "cx": cx, "cy": cy, "k1": k1, "w": views[0].size[0], "h": views[0].size[1]}
    path.write_text(json.dumps(shared | {"frames": frames}, indent=1))
    return path


def write_capture(root):
    scene, views = true_scene(), true_views()
    write_photos(root, views, scene)
    write_colmap(root / "sparse/0", views, scene.means[:300].double().numpy())
    write_frames(root / "transforms_test.json", [views[int(name)] for name in HELD_OUT])
    return root
