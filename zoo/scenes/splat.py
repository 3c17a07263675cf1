"""The `.splat` of web viewers: 32 bytes a Gaussian, without the colours that depend on the view."""

from pathlib import Path

import numpy as np
from torch.nn import functional as F

from zoo.files import write_atomic
from zoo.interfaces.renderer import SH_C0, Gaussians
from zoo.scenes.packing import check_gaussians, decoding, to_gaussians

ROW = np.dtype([("mean", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("quaternion", "u1", 4)])


def write_splat(gaussians: Gaussians, path: Path) -> None:
    """The most visible come first, since viewers draw a file as it arrives."""
    means, quaternions, scales, opacities, harmonics = (tensor.detach().cpu() for tensor in gaussians)
    rows = np.empty(len(means), ROW)
    rows["mean"], rows["scale"] = means.numpy(), scales.numpy()
    rows["rgba"] = (255 * np.c_[harmonics[:, 0].numpy() * SH_C0 + 0.5, opacities.numpy()]).round().clip(0, 255)
    rows["quaternion"] = (128 * F.normalize(quaternions).numpy() + 128).round().clip(0, 255)
    write_atomic(path, rows[np.argsort(-(scales.prod(1) * opacities).numpy(), kind="stable")].tobytes())


def read_splat(path: Path) -> Gaussians:
    with decoding(path, "a .splat file"):
        check_gaussians(path.stat().st_size // ROW.itemsize)
        rows = np.frombuffer(path.read_bytes(), ROW)
        rgba, quaternions = rows["rgba"] / np.float32(255), rows["quaternion"] / np.float32(128) - 1
        # The format has no header, so this alone tells it from any other bytes.
        if len(rows) and np.median(np.abs(np.linalg.norm(quaternions, axis=1) - 1)) > 0.05:
            raise ValueError("its rotations are not unit quaternions")
        return to_gaussians(rows["mean"], quaternions, rows["scale"], rgba[:, 3], (rgba[:, None, :3] - 0.5) / SH_C0)
