"""From a capture's files to posed, enhanced photos, with the held-out ones set apart."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from zoo.errors import ZooError, listed
from zoo.interfaces.pipeline import Pipeline, Shot
from zoo.interfaces.view import View
from zoo.naming import assign, in_number_order
from zoo.progress import progress_bar
from zoo.scenes.capture import Capture
from zoo.scenes.colmap import read_colmap
from zoo.scenes.photos import Photo, oriented, read_photo
from zoo.scenes.posing import estimate_poses, triangulate

log = logging.getLogger("zoo")

FEW_POINTS = 50
FAR = 1e4  # times the scene's size; past it, single precision cannot place a Gaussian


@dataclass(frozen=True)
class Shots:
    """`unseen` has the views that are held out or have no photo, and `counts` says what became of the photos."""

    training: list[Shot]
    unseen: list[Shot]
    points: np.ndarray
    counts: dict[str, int]


def prepare(capture: Capture, pipeline: Pipeline, enhance: Callable[[Tensor], Tensor], estimated: Path) -> Shots:
    """Poses that the capture lacks are estimated into the folder `estimated`, unless they are there already."""
    poses = capture.poses or (read_colmap(estimated) if estimated.exists() else None)
    names = list(assign([view.name for view in poses.views], capture.photos).values() if poses else capture.photos)
    if poses and not names:
        example = f", such as {poses.views[0].name}" if poses.views else ""
        raise ZooError(f"no photo has a name that the poses give{example}; say where the photos are with --images")
    with ThreadPoolExecutor(min(torch.get_num_threads(), 4)) as pool:
        photos = dict(
            zip(names, pool.map(lambda n: read_photo(capture.photos[n], pipeline.pixels), names), strict=True)
        )
    enhanced: dict[str, Photo] = {}

    def enhance_all(chosen: list[str]) -> None:
        with progress_bar("enhancing", len(chosen)) as show:
            for number, name in enumerate(chosen):
                if name not in enhanced:
                    enhanced[name] = photos[name]._replace(pixels=enhance(photos[name].pixels.float()).half())
                show(number + 1, "")

    if poses is None:
        enhance_all(names)
        log.info("estimating the poses of %d photos", len(names))
        estimate_poses(enhanced, estimated)
        poses = read_colmap(estimated)
    views = sorted(poses.views, key=lambda view: in_number_order(view.name))
    found = assign([view.name for view in views], photos)
    if capture.poses is None:
        log.info("%d of %d photos registered", len(views), len(capture.photos))
    held = _held_out(capture, [view.name for view in views], found, pipeline.hold_out)
    trained = [view for view in views if view.name in found and view.name not in held]
    if len(trained) < 2:
        raise ZooError(f"a scene needs at least 2 photos with poses to train on, and this has {len(trained)}")

    def shot(view: View, train: bool) -> Shot:
        if (name := found.get(view.name)) is None:
            return Shot(view)
        path = capture.photos[name]
        if capture.poses:  # estimated poses are of the upright photos
            view = oriented(view, photos[name], path)
        return Shot(view, path, capture.references.get(name), enhanced[name].pixels if train else None)

    unseen = [shot(view, False) for view in views if view.name in held or view.name not in found]
    enhance_all([found[view.name] for view in trained])
    training = [shot(view, True) for view in trained]
    _check_frame(trained)
    if len(poses.points) < FEW_POINTS:
        poses = triangulate([each.view for each in training], [enhanced[found[view.name]] for view in trained])
    training = [replace(each, seen=poses.seen.get(each.view.name, each.seen)) for each in training]
    counts = _count(capture, found, len(training), len(held & set(found)), len(views) - len(found))
    return Shots(training, unseen, poses.points, counts)


def _held_out(capture: Capture, views: list[str], found: dict[str, str], every: int) -> set[str]:
    named = assign(capture.held_out, views)
    if lost := [name for name in capture.held_out if name not in named]:
        log.warning("%d held-out views have no pose, and are not rendered: %s", len(lost), listed(lost))
    return {*named.values(), *([view for view in views if view in found][::every] if every else ())}


def _count(capture: Capture, found: dict[str, str], training: int, held: int, empty: int) -> dict[str, int]:
    posed = set(found.values())
    unposed = [name for name in capture.photos if name not in posed]
    line = "%d views to train on, %d held out, %d photos without a pose%s, %d poses without a photo"
    log.info(line, training, held, len(unposed), f" ({listed(unposed, 3)})" if unposed else "", empty)
    return {"training": training, "held_out": held, "photos_without_pose": len(unposed), "poses_without_photo": empty}


def _check_frame(views: list[View]) -> None:
    places = np.array([view.position for view in views])
    size, offset = np.ptp(places, axis=0).max(), np.abs(places.mean(0)).max()
    if size == 0:
        raise ZooError("every photo was taken from one spot, which shows no depth; move between photos")
    if offset > FAR * size:
        raise ZooError("the poses are far from the origin, as map coordinates are; shift them to it")
