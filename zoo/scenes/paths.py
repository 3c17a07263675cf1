"""Camera paths through a scene."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from zoo.interfaces.view import View
from zoo.scenes.photos import fitted
from zoo.scenes.poses import make_lens

ORBIT_PIXELS = 640 * 480


def focus(views: Sequence[View], points: np.ndarray) -> np.ndarray:
    """Where the views' axes cross; where they hardly do, the middle of what they see."""
    places, axes = np.array([view.position for view in views]), np.array([view.ahead for view in views])
    depths = (points[:: len(points) // 2000 + 1, None] - places) * axes
    depths = depths.sum(2)
    seen = (places + axes * (np.median(depths[depths > 0]) if (depths > 0).any() else 1)).mean(0)
    across, pull = np.eye(3) - axes[:, :, None] * axes[:, None], 0.003
    return np.linalg.solve(
        across.mean(0) + pull * np.eye(3), np.einsum("vij,vj->i", across, places) / len(views) + pull * seen
    )


def orbit(views: Sequence[View], points: np.ndarray, frames: int) -> list[View]:
    """A loop that stays among the views: round the subject if they surround it, and else to and fro before it."""
    places, axes = np.array([view.position for view in views]), np.array([view.ahead for view in views])
    target, middle, mean_axis = focus(views, points), places.mean(0), axes.mean(0)
    up = _unit(np.mean([view.up for view in views], 0) + 1e-6 * views[0].up)
    angles = np.linspace(0, 2 * np.pi, frames, endpoint=False)[:, None]
    level = mean_axis - (mean_axis @ up) * up
    if np.linalg.norm(level) < 0.5 * np.linalg.norm(axes - np.outer(axes @ up, up), axis=1).mean():
        heights = (places - target) @ up
        outwards = places - target - np.outer(heights, up)
        start = _unit(outwards[np.linalg.norm(outwards, axis=1).argmax()] + 1e-9 * np.cross(up, views[0].ahead))
        ring = np.cos(angles) * start + np.sin(angles) * np.cross(up, start)
        path = target + np.median(heights) * up + np.median(np.linalg.norm(outwards, axis=1)) * ring
        inwards = ((target - places) * axes).sum() > 0
        aheads = target - path if inwards else ring
    else:
        _, spreads, directions = np.linalg.svd((places - middle) / len(places) ** 0.5, full_matrices=False)
        wide, tall = np.vstack([spreads[:, None] * directions, np.zeros(3)])[:2]
        path = middle + np.sin(angles) * wide + np.cos(angles) * tall
        aheads = target - path
    widest = max(views, key=lambda view: view.size[0] > view.size[1])
    size = fitted(widest.size, ORBIT_PIXELS)
    focal = widest.lens.mean_focal_length() * size[0] / widest.size[0]
    return [looking(f"{n:05}", path[n], aheads[n], up, size, focal) for n in range(frames)]


def surrounding(points: np.ndarray) -> list[View]:
    """Views round a scene that comes with none, taking -y as up, as COLMAP usually leaves it."""
    middle = np.median(points, 0)
    distance = 2.5 * max(float(np.median(np.linalg.norm(points - middle, axis=1))), 0.1)
    aheads = [_unit(np.array([np.sin(angle), 0.3, np.cos(angle)])) for angle in np.arange(8) * np.pi / 4]
    return [looking("", middle - distance * each, each, np.array([0, -1, 0]), (640, 480), 560) for each in aheads]


def through(views: Sequence[View], frames: int) -> list[View]:
    """Evenly spaced along the views in their order, upright, with the first one's size and focal length."""
    keys = [looking("", view.position, view.ahead, view.up, view.size, 1) for view in (*views, views[-1])]
    stops, times = np.arange(len(keys)), np.linspace(0, len(views) - 1, frames)
    turns = Slerp(stops, Rotation.from_matrix([key.pose[:3, :3] for key in keys]))(times).as_matrix()
    places = np.stack([np.interp(times, stops, axis) for axis in np.transpose([key.position for key in keys])], 1)
    size, focal = views[0].size, views[0].lens.mean_focal_length()
    return [looking(f"{n:05}", places[n], turns[n, 2], -turns[n, 1], size, focal) for n in range(frames)]


def looking(
    name: str, place: np.ndarray, ahead: np.ndarray, up: np.ndarray, size: tuple[int, int], focal: float
) -> View:
    ahead = _unit(ahead)
    right = _unit(np.cross(ahead, up) + 1e-9 * np.cross(ahead, (0.3, 0.5, 0.8)))  # even when looking straight down
    pose = np.eye(4)
    pose[:3, :3] = right, np.cross(ahead, right), ahead
    pose[:3, 3] = -pose[:3, :3] @ place
    return View(name, pose, make_lens("SIMPLE_PINHOLE", *size, [focal, size[0] / 2, size[1] / 2]))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
