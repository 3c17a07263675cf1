"""From a capture's files to posed, enhanced photos, with the held-out ones set apart."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from zoo.errors import ZooError, listed
from zoo.interfaces.pipeline import Pipeline, Shot, Transform
from zoo.interfaces.view import View
from zoo.naming import assign, bare_parts, in_number_order
from zoo.progress import progress_bar
from zoo.scenes.capture import Capture
from zoo.scenes.colmap import read_colmap
from zoo.scenes.keyframes import keyframes
from zoo.scenes.photos import ScaledPhoto, read_mask, read_photo, size_of
from zoo.scenes.poses import Poses
from zoo.scenes.posing import estimate_poses, match_posed, require_pycolmap
from zoo.scenes.triangulating import triangulate
from zoo.scenes.turning import Turning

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


def prepare_shots(capture: Capture, pipeline: Pipeline, enhance: Transform, run: Path) -> Shots:
    """A video's frames and estimated poses are kept in the folder `run`, and found there when it resumes."""
    tag = f"{capture.fingerprint}-{pipeline.pixels}" if capture.video else capture.fingerprint
    estimated = run / "poses" / tag
    if not (capture.poses or estimated.exists()):
        require_pycolmap("poses")
    if capture.video:
        capture = replace(capture, photos=keyframes(capture.video, run / "frames" / tag, pipeline.pixels))
    photos = _Photos(capture.photos, pipeline.pixels, enhance)
    poses = capture.poses or _estimated_poses(capture, photos, estimated)
    views = sorted(poses.views, key=lambda view: in_number_order(view.name))
    found = assign([view.name for view in views], capture.photos)
    if not found:
        example = f", such as {views[0].name}" if views else ""
        raise ZooError(f"no photo has a name that the poses give{example}; say where the photos are with --images")
    unused = _unused(capture, views)
    views = [view for view in views if view.name not in unused]
    held = _held_out(capture, [view.name for view in views], found, pipeline.hold_out)
    pictured = {view.name: view for view in views if view.name in found}
    trained = [name for name in pictured if name not in held]
    _check_frame([pictured[name] for name in trained])
    if lacks_points := len(poses.points) < FEW_POINTS:
        require_pycolmap("points")

    scaled = dict(zip(pictured, photos.read([found[name] for name in pictured]), strict=True))
    paths = {name: capture.photos[found[name]] for name in pictured}
    turning = Turning(pictured, scaled, paths, upright=capture.poses is None)
    enhanced = dict(zip(trained, photos.enhanced([found[name] for name in trained]), strict=True))

    def mask(view: View) -> Tensor | None:
        file = capture.masks.get(found[view.name])
        return read_mask(file, view, size_of(scaled[view.name].pixels)) if file else None

    if lacks_points:
        matches = match_posed([pictured[name] for name in trained], list(enhanced.values()))
        turning.weigh_matches(trained, matches)
        turned = turning.choose(trained)
        poses = triangulate(turned, matches, list(map(mask, turned)))
    turning.weigh_points(poses, trained)

    def shot(view: View) -> Shot:
        name, reference = view.name, capture.references.get(found[view.name])
        shot = Shot(view, paths[name], reference, mask=mask(view), alpha=scaled[name].alpha)
        return shot if name in held else replace(shot, enhanced=enhanced[name].pixels, seen=poses.seen[name])

    shots = {view.name: shot(view) for view in turning.choose(list(pictured))}
    unseen = [shots.get(view.name) or Shot(view) for view in views if view.name not in enhanced]
    counts = _count(capture, found, len(trained), len(pictured) - len(trained), len(views) - len(pictured), len(unused))
    return Shots([shots[name] for name in trained], unseen, poses.points, counts)


class _Photos:
    """A capture's photos by name, each read and enhanced at most once."""

    def __init__(self, paths: Mapping[str, Path], pixels: int, enhance: Transform) -> None:
        self.paths, self.pixels, self.enhance = paths, pixels, enhance
        self.dark: dict[str, ScaledPhoto] = {}
        self.bright: dict[str, ScaledPhoto] = {}

    def read(self, names: Sequence[str]) -> list[ScaledPhoto]:
        new = [name for name in names if name not in self.dark]
        with ThreadPoolExecutor(min(torch.get_num_threads(), 4)) as pool:
            photos = pool.map(partial(read_photo, most=self.pixels), [self.paths[name] for name in new])
            self.dark.update(zip(new, photos, strict=True))
        return [self.dark[name] for name in names]

    def enhanced(self, names: Sequence[str]) -> list[ScaledPhoto]:
        with progress_bar("enhancing", len(names)) as show:
            for number, (name, photo) in enumerate(zip(names, self.read(names), strict=True)):
                if name not in self.bright:
                    self.bright[name] = photo._replace(pixels=self._enhanced(photo).half())
                show(number + 1, "")
        return [self.bright[name] for name in names]

    def _enhanced(self, photo: ScaledPhoto) -> Tensor:
        pixels = photo.pixels.float()
        if photo.alpha is None:
            return self.enhance(pixels)
        # The model would take a black surround for darkness, so it is shown the subject's mean colour there.
        alpha = photo.alpha.float()
        mean = pixels.sum((1, 2), keepdim=True) / alpha.sum().clamp(min=1)
        return alpha * self.enhance((pixels / alpha).where(alpha > 0.02, mean).clamp(0, 1))


def _estimated_poses(capture: Capture, photos: _Photos, folder: Path) -> Poses:
    names = list(capture.photos)
    if not folder.exists():
        enhanced = dict(zip(names, photos.enhanced(names), strict=True))
        log.info("estimating the poses of %d photos", len(names))
        estimate_poses(enhanced, folder, sequential=capture.video is not None)
    poses = read_colmap(folder)
    log.info("%d of %d photos registered", len(poses.views), len(names))
    return poses


def _held_out(capture: Capture, views: list[str], found: dict[str, str], every: int) -> set[str]:
    named = assign(capture.held_out, views)
    if lost := [name for name in capture.held_out if name not in named]:
        log.warning("%d held-out views have no pose, and are not rendered: %s", len(lost), listed(lost))
    return {*named.values(), *([view for view in views if view in found][::every] if every else ())}


def _unused(capture: Capture, views: list[View]) -> set[str]:
    """One path must end in the other, since Blender sets use each stem in every split."""
    pairs = assign(capture.splits.unused, [view.name for view in views]).items()
    ends = {
        view: zip(bare_parts(name.lower())[::-1], bare_parts(view.lower())[::-1], strict=False) for name, view in pairs
    }
    return {view for view, parts in ends.items() if all(a == b for a, b in parts)}


def _count(
    capture: Capture, found: dict[str, str], training: int, held: int, empty: int, unused: int
) -> dict[str, int]:
    posed = set(found.values())
    unposed = [name for name in capture.photos if name not in posed]
    line = "%d views to train on, %d held out, %d photos without a pose%s, %d poses without a photo%s"
    examples = f" ({listed(unposed, 3)})" if unposed else ""
    log.info(
        line, training, held, len(unposed), examples, empty, f", {unused} in no split that is used" if unused else ""
    )
    return {"training": training, "held_out": held, "photos_without_pose": len(unposed), "poses_without_photo": empty}


def _check_frame(views: list[View]) -> None:
    if len(views) < 2:
        raise ZooError(f"a scene needs at least 2 photos with poses to train on, and this has {len(views)}")
    places = np.array([view.position for view in views])
    size, offset = np.ptp(places, axis=0).max(), np.abs(places.mean(0)).max()
    if size == 0:
        raise ZooError("every photo was taken from one spot, which shows no depth; move between photos")
    if offset > FAR * size:
        raise ZooError("the poses are far from the origin, as map coordinates are; shift them to it")
