"""Structure from motion, as a program of its own: `python sfm.py FOLDER`. `posing` fills the folder and runs it.

It imports nothing of the zoo's. pycolmap and torch each bring an OpenMP runtime, and two abort a process on macOS.
"""

import json
import os
import sys
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np
import pycolmap

FEATURES = 3000


def match(work: Path, task: dict[str, Any]) -> None:
    threads, database = task["threads"], work / "database"
    extraction = pycolmap.FeatureExtractionOptions(num_threads=threads)
    extraction.sift.max_num_features, extraction.sift.peak_threshold = FEATURES, 0.004
    for files in task["cameras"]:
        pycolmap.extract_features(database, work, files, pycolmap.CameraMode.SINGLE, extraction_options=extraction)
    (work / "pairs").write_text("".join(f"{a} {b}\n" for a, b in task["pairs"]))
    pairing = pycolmap.ImportedPairingOptions(match_list_path=work / "pairs")
    verification = pycolmap.TwoViewGeometryOptions()
    verification.ransac.random_seed = 0
    pycolmap.match_image_pairs(database, pycolmap.FeatureMatchingOptions(num_threads=threads), pairing, verification)


def export_matches(work: Path, task: dict[str, Any]) -> None:
    """Under each file's name its keypoints [K,2], and under each pair's the indices [M,2] of its inliers."""
    with pycolmap.Database.open(work / "database") as database:
        ids = {image.name: image.image_id for image in database.read_all_images()}
        arrays = {name: database.read_keypoints(image)[:, :2] for name, image in ids.items()}
        for a, b in task["pairs"]:
            if database.exists_two_view_geometry(ids[a], ids[b]):
                arrays[f"{a} {b}"] = database.read_two_view_geometry(ids[a], ids[b]).inlier_matches
    np.savez(work / "matches.npz", **arrays)


def export_model(work: Path, task: dict[str, Any]) -> None:
    """The largest model, with the names and sizes of the originals."""
    options = pycolmap.IncrementalPipelineOptions(num_threads=task["threads"], random_seed=0)
    options.min_model_size, options.max_num_models, options.extract_colors = 3, 4, False
    models = pycolmap.incremental_mapping(work / "database", work, work / "models", options).values()
    model = max(models, key=lambda model: model.num_reg_images(), default=pycolmap.Reconstruction())
    sizes = {}
    for image in model.images.values():
        image.name, sizes[image.camera_id] = task["originals"][image.name]
    for camera, size in sizes.items():
        model.cameras[camera].rescale(*size)
    (work / "model").mkdir()
    model.write(work / "model")


def end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # the parent writes nothing, so this returns when it has gone
    os._exit(1)


def main(work: Path) -> None:
    Thread(target=end_with_parent, daemon=True).start()
    pycolmap.logging.minloglevel = 2
    task = json.loads((work / "task.json").read_text())
    match(work, task)
    (export_model if "originals" in task else export_matches)(work, task)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
