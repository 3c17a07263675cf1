"""Bringing a file's cameras into a scene's frame.

nerfstudio and Instant NGP turn, shift and scale COLMAP's poses when they write a transforms file. The photos that both
frames name give the similarity between them.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from zoo.errors import ZooError
from zoo.interfaces.view import View
from zoo.naming import assign
from zoo.scenes.colmap import find_colmap, read_colmap
from zoo.scenes.opening import Scene
from zoo.scenes.paths import in_sight
from zoo.scenes.transforms import read_transforms

log = logging.getLogger("zoo")

MISFIT = 0.1  # in radians, and of the cameras' spread: past it, two sets of poses only happen to share names


class Similarity(NamedTuple):
    scale: float
    rotation: np.ndarray
    shift: np.ndarray

    def move(self, view: View) -> View:
        pose = np.eye(4)
        pose[:3, :3] = view.pose[:3, :3] @ self.rotation.T
        pose[:3, 3] = -pose[:3, :3] @ (self.scale * self.rotation @ view.position + self.shift)
        return replace(view, pose=pose)

    @property
    def only_shifts(self) -> bool:
        return abs(self.scale - 1) < 1e-3 and np.allclose(self.rotation, np.eye(3), atol=1e-3)


def into_frame(scene: Scene, views: list[View], source: Path) -> list[View]:
    """`views`, which were read from `source`, as they are if nothing says that they are in another frame."""
    converted = source.name.startswith("transforms")
    model = find_colmap(source.parent) if converted and not scene.training else None
    known = read_colmap(model).views if model else scene.training + scene.held_out
    similarities = (fit_similarity(anchors, known) for anchors in _anchors(views, source, converted))
    similarity = next(filter(None, similarities), None)
    if not similarity or (similarity.only_shifts and not converted):  # cameras that were only shifted are meant to be
        return views
    moved = [similarity.move(view) for view in views]
    # A lone file of Gaussians may have been made from either the COLMAP model or the transforms file.
    if model and in_sight(moved[:20], scene.points).sum() <= 2 * in_sight(views[:20], scene.points).sum():
        return views
    if not similarity.only_shifts:
        log.info("%s is in another frame than the scene; the photos that both name bring it over", source)
    return moved


def _anchors(views: list[View], source: Path, converted: bool) -> Iterator[list[View]]:
    """The views themselves; then those of the other transforms files beside them, which share their frame."""
    yield views
    for file in sorted(source.parent.glob("transforms*.json")) if converted else ():
        with suppress(ZooError):  # the user did not ask for this file
            yield read_transforms(file, lambda name: views[0].size)


def fit_similarity(views: Sequence[View], known: Sequence[View]) -> Similarity | None:
    """From `views` to the `known` ones of the same names, if there are two or more and they agree on it."""
    ours, theirs = ({view.name: view for view in group} for group in (views, known))
    try:
        pairs = assign(ours, theirs)
    except ZooError:  # the names are ambiguous, and so tell nothing
        return None
    if len(pairs) < 2:
        return None
    source, source_middle, source_spread = _normalised([ours[name] for name in pairs])
    target, target_middle, target_spread = _normalised([theirs[name] for name in pairs.values()])
    if not (source_spread and target_spread):
        return None
    # A run's views are upright, and a file's may not be; so up only settles the roll of a walk straight ahead.
    weights = np.tile([1, 1, 1e-4], len(pairs))
    rotation = Rotation.align_vectors(target.reshape(-1, 3), source.reshape(-1, 3), weights)[0].as_matrix()
    if np.median(np.linalg.norm(source @ rotation.T - target, axis=2)[:, :2].max(1)) > MISFIT:
        return None
    scale = target_spread / source_spread
    return Similarity(scale, rotation, target_middle - scale * rotation @ source_middle)


def _normalised(views: Sequence[View]) -> tuple[np.ndarray, np.ndarray, float]:
    """Each view's place, ahead and up [V,3,3], with the places centred and scaled; and their middle and spread."""
    vectors = np.array([[view.position, view.ahead, view.up] for view in views])
    middle, spread = vectors[:, 0].mean(0), float(np.linalg.norm(vectors[:, 0].std(0)))
    vectors[:, 0] = (vectors[:, 0] - middle) / (spread or 1)
    return vectors, middle, spread
