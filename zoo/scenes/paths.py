"""Camera paths through a scene."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from zoo.interfaces.intrinsics import Intrinsics
from zoo.interfaces.renderer import Gaussians
from zoo.interfaces.view import View
from zoo.scenes.photos import fitted

ORBIT_FRAMES = 120
ORBIT_PIXELS = 640 * 480
SAMPLED_POINTS = 4000
MAX_WIDENING = 1.5  # past it, an orbit would show more of what no photo saw than of the subject


def solid_points(gaussians: Gaussians) -> np.ndarray:
    """A sample of the centres of the more opaque half, which lie on surfaces."""
    opacities = gaussians.opacities.detach().cpu().numpy()
    points = gaussians.means.detach().cpu().numpy()[opacities >= np.median(opacities)]
    return points[:: len(points) // SAMPLED_POINTS + 1].astype(float)


def in_sight(views: Sequence[View], points: np.ndarray) -> np.ndarray:
    """[V,P]: whether each point falls in each view's picture."""
    return np.array([(np.abs(view.project(points)) <= 1).all(1) for view in views])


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


def subject_of(views: Sequence[View], points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its points and its middle. Of what a quarter of the views see, it is the half that is nearest.

    Nearest to where they look, if they surround it; and else to them, since it stands before its background.
    """
    middle, some = focus(views, points), views[:: len(views) // 60 + 1]
    common = points[in_sight(some, points).mean(0) >= 0.25]
    if len(common) <= len(points) / 50:
        return points[:0], middle
    places = [middle] if _all_round(views) else [view.position for view in some]
    distances = np.mean([np.linalg.norm(common - place, axis=1) for place in places], 0)
    subject = common[distances <= np.median(distances)]
    return subject, middle if _all_round(views) else np.quantile(subject, (0.01, 0.99), 0).mean(0)


def up_of(views: Sequence[View]) -> np.ndarray:
    return _unit(np.mean([view.up for view in views], 0) + 1e-6 * views[0].up)


def _all_round(views: Sequence[View]) -> bool:
    """Whether they face every way."""
    axes, up = np.array([view.ahead for view in views]), up_of(views)
    level = axes - np.outer(axes @ up, up)
    return bool(np.linalg.norm(level.mean(0)) < 0.5 * np.linalg.norm(level, axis=1).mean())


def orbit(views: Sequence[View], points: np.ndarray, frames: int, size: tuple[int, int] | None = None) -> list[View]:
    """A loop that stays among the views: round the subject if they surround it, and else to and fro before it.

    The picture widens, across or up and down, until the subject stays in it.
    """
    first = max(views, key=lambda view: view.size[0] > view.size[1])
    (subject, target), up = subject_of(views, points), up_of(views)

    def loop(count: int, size: tuple[int, int], focal: float) -> list[View]:
        places, aheads = _loop(views, target, up, np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None])
        return [looking(f"{n:05}", places[n], aheads[n], up, size, focal) for n in range(count)]

    sides, focal = np.array(first.size, float), first.intrinsics.focal
    if len(subject):
        widest = np.nan_to_num([view.project(subject) for view in loop(24, first.size, focal / MAX_WIDENING)], nan=1)
        reach = MAX_WIDENING * np.quantile(np.abs(widest), 0.995, axis=1).max(0)
        sides *= np.clip(1.08 * reach, 1, MAX_WIDENING)
    size = size or fitted((round(sides[0]), round(sides[1])), ORBIT_PIXELS)
    return loop(frames, size, focal * (size / sides).min())


def _loop(
    views: Sequence[View], target: np.ndarray, up: np.ndarray, angles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The places and directions [F,3] at these angles [F,1]."""
    places, axes = np.array([view.position for view in views]), np.array([view.ahead for view in views])
    if _all_round(views):
        heights = (places - target) @ up
        outwards = places - target - np.outer(heights, up)
        start = _unit(outwards[np.linalg.norm(outwards, axis=1).argmax()] + 1e-9 * np.cross(up, views[0].ahead))
        ring = np.cos(angles) * start + np.sin(angles) * np.cross(up, start)
        path = target + np.median(heights) * up + np.median(np.linalg.norm(outwards, axis=1)) * ring
        return path, target - path if ((target - places) * axes).sum() > 0 else ring
    middle = places.mean(0)
    _, spreads, directions = np.linalg.svd((places - middle) / len(places) ** 0.5, full_matrices=False)
    wide, tall = np.vstack([spreads[:, None] * directions, np.zeros(3)])[:2]
    aheads = target - (middle + np.sin(angles) * wide + np.cos(angles) * tall)
    # At one distance: the chord of an arc of views would pass closer than any of them.
    distance = np.median(np.linalg.norm(places - target, axis=1))
    return target - distance * aheads / np.linalg.norm(aheads, axis=1, keepdims=True), aheads


def surrounding(points: np.ndarray) -> list[View]:
    """Views round a scene that comes with none, taking -y as up, as COLMAP usually leaves it."""
    middle = np.median(points, 0)
    usual, outer = np.quantile(np.linalg.norm(points - middle, axis=1), (0.5, 0.98))
    distance = 3 * (min(outer, 2.5 * usual) or 0.1)  # a far background is no part of the subject
    aheads = [_unit(np.array([np.sin(angle), 0.3, np.cos(angle)])) for angle in np.arange(8) * np.pi / 4]
    return [looking("", middle - distance * ahead, ahead, np.array([0, -1, 0]), (640, 480), 560) for ahead in aheads]


def through(views: Sequence[View], frames: int) -> list[View]:
    """Evenly spaced along the views in their order, upright, at the first one's size."""
    size = views[0].size
    keys = [reframed(view, size) for view in (*views, views[-1])]
    stops, times = np.arange(len(keys)), np.linspace(0, len(views) - 1, frames)
    turns = Slerp(stops, Rotation.from_matrix([key.pose[:3, :3] for key in keys]))(times).as_matrix()
    places = np.stack([np.interp(times, stops, axis) for axis in np.transpose([key.position for key in keys])], 1)
    focal = views[0].intrinsics.focal
    return [looking(f"{n:05}", places[n], turns[n, 2], -turns[n, 1], size, focal) for n in range(frames)]


def reframed(view: View, size: tuple[int, int]) -> View:
    """An upright pinhole of this size, which sees as much as the view does, or more."""
    scale = min(size[0] / view.size[0], size[1] / view.size[1])
    return looking(view.name, view.position, view.ahead, view.up, size, scale * view.intrinsics.focal)


def looking(
    name: str, place: np.ndarray, ahead: np.ndarray, up: np.ndarray, size: tuple[int, int], focal: float
) -> View:
    ahead = _unit(ahead)
    right = _unit(np.cross(ahead, up) + 1e-9 * np.cross(ahead, (0.3, 0.5, 0.8)))  # even when looking straight down
    pose = np.eye(4)
    pose[:3, :3] = right, np.cross(ahead, right), ahead
    pose[:3, 3] = -pose[:3, :3] @ place
    return View(name, pose, Intrinsics("SIMPLE_PINHOLE", *size, [focal, size[0] / 2, size[1] / 2]))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
