"""Finding a scene's photos or video, references, poses, masks and held-out views."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np

from zoo.data.pairing import INPUT_NAMES, TARGET_NAMES, match, subfolders
from zoo.errors import ZooError
from zoo.media.listing import walk
from zoo.media.picture import PICTURE_SUFFIXES
from zoo.media.reading import picture_size
from zoo.media.video_formats import VIDEO_SUFFIXES
from zoo.naming import assign, bare_parts, in_number_order
from zoo.scenes.cameras import find_poses
from zoo.scenes.photos import NGP_MASK
from zoo.scenes.poses import Poses, check_count, read_json
from zoo.scenes.splits import Splits, read_splits
from zoo.scenes.transforms import SizeOf
from zoo.training.checkpoint import CHECKPOINT_FILE


@dataclass(frozen=True)
class Capture:
    """Photos, references and masks by their photo's name. `poses` is None when they must be estimated.

    A video has no photos until its frames are chosen.
    """

    photos: dict[str, Path]
    references: dict[str, Path] = field(default_factory=dict)
    poses: Poses | None = None
    splits: Splits = field(default_factory=Splits)
    masks: dict[str, Path] = field(default_factory=dict)
    video: Path | None = None

    @property
    def held_out(self) -> list[str]:
        return self.splits.held_out

    @cached_property
    def fingerprint(self) -> str:
        """Of the content, so that a run resumes after its files have moved, and not after they changed."""
        state = sha256(json.dumps([list(self.photos), list(self.references), self.held_out]).encode())
        for path in filter(None, (*self.photos.values(), *self.references.values(), *self.masks.values(), self.video)):
            with path.open("rb") as file:
                while block := file.read(2**20):
                    state.update(block)
        for view in self.poses.views if self.poses else ():
            state.update(view.pose.round(6).tobytes() + np.round(view.intrinsics.params, 6).tobytes())
        return state.hexdigest()[:12]


def find_capture(scene: Path, images: Path | None, references: Path | None, poses: Path | None, out: Path) -> Capture:
    if scene.is_file() and scene.suffix.lower() in VIDEO_SUFFIXES:
        if images or references or poses:
            raise ZooError(f"{scene} is a video; --images, --references and --poses go with a folder of photos")
        return Capture({}, video=scene)
    if not scene.is_dir():
        raise ZooError(
            f"{scene} is neither a folder of photos nor a video" if scene.exists() else f"{scene} does not exist"
        )
    images, references, poses = (place and _inside(scene, place) for place in (images, references, poses))
    folder = images or _photo_folder(scene, references)
    if references and references.resolve() == folder.resolve():
        raise ZooError(f"{folder} cannot be both the photos and their references; for bright photos, --no-enhance")
    if out.resolve() == folder.resolve():
        raise ZooError(f"{folder} holds the photos; choose another --out")
    splits = read_splits(_transforms_files(scene, poses))
    paths = walk(folder, PICTURE_SUFFIXES, skip=list(filter(None, (references, out, *_runs(folder)))))
    photos, masks = _photos_and_masks(folder, paths, splits)
    partners = dict(match(folder, references).pairs) if references else {}
    found = find_poses(poses or scene, _sizes(photos), splits.held_out)
    if poses and not found:
        raise ZooError(f"{poses} holds neither a COLMAP model nor a transforms.json")
    referenced = {name: partners[path] for name, path in photos.items() if path in partners}
    return Capture(photos, referenced, found, splits, masks)


def _photos_and_masks(folder: Path, paths: list[Path], splits: Splits) -> tuple[dict[str, Path], dict[str, Path]]:
    listed = {path.resolve() for path in splits.masks.values()}
    photos = {
        path.relative_to(folder).as_posix(): path
        for path in sorted(paths, key=lambda path: in_number_order(str(path)))
        if not path.name.startswith(NGP_MASK) and path.resolve() not in listed
    }
    if not photos:
        videos = walk(folder, VIDEO_SUFFIXES)
        mend = f"for a video, give the file itself: {videos[0]}" if videos else "name their folder with --images"
        raise ZooError(f"{folder} holds no pictures; {mend}")
    check_count(len(photos))
    beside = {name: path.with_name(f"{NGP_MASK}{path.stem}.png") for name, path in photos.items()}
    masks = {name: mask for name, mask in beside.items() if mask.is_file()}
    return photos, masks | {photo: splits.masks[name] for name, photo in assign(splits.masks, photos).items()}


def _transforms_files(scene: Path, poses: Path | None) -> list[Path]:
    """The scene's, and those at or beside the given poses. They count even when COLMAP's poses are used."""
    folders = [scene, *([poses if poses.is_dir() else poses.parent] if poses else [])]
    files = {file.name: file for folder in folders[::-1] for file in sorted(folder.glob("transforms*.json"))}
    if poses and poses.suffix.lower() == ".json" and isinstance(data := read_json(poses), dict) and "frames" in data:
        files[poses.name] = poses
    return list(files.values())


def _sizes(photos: Mapping[str, Path]) -> SizeOf:
    by_stem = defaultdict(list)
    for photo in photos:
        by_stem[bare_parts(photo.lower())[-1:]].append(photo)

    def size_of(name: str) -> tuple[int, int]:
        photo = assign([name], by_stem[bare_parts(name.lower())[-1:]]).get(name) or next(iter(photos))
        return picture_size(photos[photo])

    return size_of


def _inside(scene: Path, path: Path) -> Path:
    for candidate in (scene / path, path):
        if candidate.exists():
            return candidate
    raise ZooError(f"neither {scene / path} nor {path} exists" if not path.is_absolute() else f"{path} does not exist")


def _photo_folder(scene: Path, references: Path | None) -> Path:
    for names in (("low", "dark"), ("images",), INPUT_NAMES):
        found = [folder for folder in subfolders(scene, names) if folder != references]
        if len(found) > 1:
            raise ZooError(f"{scene} has {' and '.join(folder.name for folder in found)}; choose with --images")
        if found:
            return found[0]
    if bright := [folder for folder in subfolders(scene, TARGET_NAMES) if folder != references]:
        raise ZooError(f"{scene} has a folder {bright[0].name!r}; say where the photos are with --images")
    return scene


def _runs(folder: Path) -> list[Path]:
    """Earlier runs among the photos, whose renders are no photos."""
    return [checkpoint.parent for checkpoint in folder.rglob(CHECKPOINT_FILE)]
