"""Poses and points from photos, by pycolmap's structure from motion."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycolmap
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.interfaces.view import View
from zoo.media.picture import Picture
from zoo.media.writing import write_picture
from zoo.ops.pixels import from_float
from zoo.scenes.colmap import with_points
from zoo.scenes.photos import Photo, size_of
from zoo.scenes.poses import Poses

FEATURES = 3000
NEIGHBOURS = 32  # that each photo is matched with; a capture of up to twice as many is matched whole
ENOUGH = 0.5
ADVICE = (
    "Take 20 or more photos that each share two thirds of their view with another; walk around the subject "
    "rather than turning on the spot; keep the zoom fixed and the camera steady; and keep textured things in view"
)


def estimate_poses(photos: Mapping[str, Photo], folder: Path) -> None:
    """Write a COLMAP model of the upright photos at their own sizes."""
    names, values = list(photos), list(photos.values())
    thumbnails = torch.stack([F.adaptive_avg_pool2d(each.pixels.float(), 12).flatten() for each in values])
    thumbnails = F.normalize(thumbnails - thumbnails.mean(1, keepdim=True))
    with _matched(values, torch.cdist(thumbnails, thumbnails).numpy()) as work:
        options = pycolmap.IncrementalPipelineOptions(num_threads=torch.get_num_threads(), random_seed=0)
        options.min_model_size, options.max_num_models, options.extract_colors = 3, 4, False
        models = pycolmap.incremental_mapping(work / "database", work, work / "models", options).values()
    model = max(models, key=lambda each: each.num_reg_images(), default=pycolmap.Reconstruction())
    if model.num_reg_images() < max(ENOUGH * len(photos), 3):
        raise ZooError(f"only {model.num_reg_images()} of {len(photos)} photos registered. {ADVICE}")
    sizes = {}
    for image in model.images.values():
        number = int(Path(image.name).stem)
        image.name, sizes[image.camera_id] = names[number], values[number].size
    for camera, size in sizes.items():
        model.cameras[camera].rescale(*size)
    draft = folder.with_name(f".{folder.name}")  # so that a kill leaves no half model
    draft.mkdir(parents=True, exist_ok=True)
    model.write(draft)
    draft.rename(folder)


def triangulate(views: Sequence[View], photos: Sequence[Photo]) -> Poses:
    """The views, with the points that photos with known poses agree on. There may be none."""
    cameras = [view.pinhole(size_of(photo.pixels)) for view, photo in zip(views, photos, strict=True)]
    straight = [
        photo._replace(pixels=view.undistort(photo.pixels.float(), camera)[0].half(), lens=view.name)
        for view, photo, camera in zip(views, photos, cameras, strict=True)
    ]
    places = np.array([view.position for view in views])
    bearings = torch.tensor(np.hstack([places / max(places.std(0).max(), 1e-9), [view.ahead for view in views]]))
    with _matched(straight, torch.cdist(bearings, bearings).numpy(), NEIGHBOURS // 3) as work:
        model = pycolmap.Reconstruction()
        with pycolmap.Database.open(work / "database") as database:
            for image in database.read_all_images():
                number = int(Path(image.name).stem)
                (fx, _, cx), (_, fy, cy), _ = cameras[number].intrinsics.tolist()
                lens = database.read_camera(image.camera_id)
                lens.model, lens.params = "PINHOLE", [fx, fy, cx, cy]
                database.update_camera(lens)
                model.add_camera_with_trivial_rig(lens)
                posed = pycolmap.Image(name=image.name, camera_id=image.camera_id, image_id=image.image_id)
                model.add_image_with_trivial_frame(posed, pycolmap.Rigid3d(views[number].pose[:3]))
        model = pycolmap.triangulate_points(model, work / "database", work, work / "models")
    points = [(each.xyz, [seen.image_id for seen in each.track.elements]) for _, each in sorted(model.points3D.items())]
    names = {number: views[int(Path(image.name).stem)].name for number, image in model.images.items()}
    return with_points(list(views), points, names)


@contextmanager
def _matched(photos: Sequence[Photo], distances: np.ndarray, neighbours: int = NEIGHBOURS) -> Iterator[Path]:
    """A folder of the photos, named by number, with a database of their matched features."""
    level, pycolmap.logging.minloglevel = pycolmap.logging.minloglevel, 3
    try:
        with TemporaryDirectory() as scratch:
            work, by_lens, threads = Path(scratch), defaultdict(list), torch.get_num_threads()
            (work / "models").mkdir()
            for number, photo in enumerate(photos):
                write_picture(Picture(_stretched(photo.pixels)), work / _file(number))
                by_lens[photo.lens].append(_file(number))
            extraction = pycolmap.FeatureExtractionOptions(num_threads=threads)
            extraction.sift.max_num_features, extraction.sift.peak_threshold = FEATURES, 0.004
            for files in by_lens.values():
                mode = pycolmap.CameraMode.SINGLE
                pycolmap.extract_features(work / "database", work, files, mode, extraction_options=extraction)
            (work / "pairs").write_text("".join(f"{_file(a)} {_file(b)}\n" for a, b in _pairs(distances, neighbours)))
            pairing = pycolmap.ImportedPairingOptions(match_list_path=work / "pairs")
            pycolmap.match_image_pairs(work / "database", pycolmap.FeatureMatchingOptions(num_threads=threads), pairing)
            yield work
    finally:
        pycolmap.logging.minloglevel = level


def _file(number: int) -> str:
    return f"{number:05}.png"


def _stretched(pixels: Tensor) -> np.ndarray:
    """Grey, and bright enough for SIFT's fixed threshold even if enhancement was skipped."""
    grey = pixels.float().mean(0)[..., None].numpy()
    return from_float(grey / max(float(np.quantile(grey[::4, ::4], 0.99)), 0.02), np.uint8)


def _pairs(distances: np.ndarray, neighbours: int) -> list[tuple[int, int]]:
    """Each photo with those most like it, and those taken just after it."""
    count = len(distances)
    if count <= 2 * neighbours:
        return list(combinations(range(count), 2))
    near = [(a, int(b)) for a in range(count) for b in np.argsort(distances[a])[: neighbours * 2 // 3]]
    near += [(a, (a + step) % count) for a in range(count) for step in range(1, neighbours // 3)]
    return sorted({(min(pair), max(pair)) for pair in near if pair[0] != pair[1]})
