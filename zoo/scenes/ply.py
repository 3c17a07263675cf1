"""Gaussians as PLY files in the layout of the original 3DGS, and as the compact `.splat` of web viewers."""

from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
import torch
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.interfaces.renderer import Gaussians

MAX_GAUSSIANS = 20_000_000
MAX_HEADER_LINES = 1000
ORDERS: dict[str, Literal["<", ">", "="]] = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}_{number}" for number in range(count)]


def write_ply(gaussians: Gaussians, path: Path) -> None:
    """Always to degree 3 and with empty normals, since some viewers read that layout alone."""
    means, quaternions, scales, opacities, harmonics = (each.detach().cpu() for each in gaussians)
    rest = F.pad(harmonics[:, 1:].mT, (0, 16 - harmonics.shape[1])).flatten(1)
    columns = (
        means,
        0 * means,
        harmonics[:, 0],
        rest,
        opacities.logit(1e-7)[:, None],
        scales.log(),
        F.normalize(quaternions),
    )
    names = ["x", "y", "z", "nx", "ny", "nz", *_numbered("f_dc", 3), *_numbered("f_rest", 45), "opacity"]
    names += [*_numbered("scale", 3), *_numbered("rot", 4)]
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(means)}"]
    header += [*(f"property float {name}" for name in names), "end_header\n"]
    write_atomic(path, "\n".join(header).encode() + torch.cat(columns, 1).numpy().astype("<f4").tobytes())


def write_splat(gaussians: Gaussians, path: Path) -> None:
    """32 bytes a Gaussian, without the colours that depend on the view."""
    from gsplat import export_splats

    means, quaternions, scales, opacities, harmonics = (each.detach().cpu() for each in gaussians)
    stored = means, scales.log(), quaternions, opacities.logit(1e-7), harmonics[:, :1], harmonics[:, 1:]
    write_atomic(path, export_splats(*stored, format="splat"))


def read_ply(path: Path) -> Gaussians:
    try:
        with path.open("rb") as file:
            vertices = _vertices(file, path.stat().st_size)
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise ZooError(f"{path} is damaged, or not a PLY file of Gaussians ({error})") from None
    names = vertices.dtype.names or ()
    rest = sum(name.startswith("f_rest_") for name in names)
    groups = [["x", "y", "z"], _numbered("rot", 4), _numbered("scale", 3), ["opacity"]]
    groups += [_numbered("f_dc", 3), _numbered("f_rest", rest)]
    if missing := [name for group in groups for name in group if name not in names]:
        raise ZooError(f"{path} holds no 3D Gaussians: its points have no {missing[0]!r}")
    if rest not in (0, 9, 24, 45):
        raise ZooError(f"{path} has {rest} f_rest values, which is no degree from 0 to 3")
    table = torch.from_numpy(np.stack([vertices[name] for group in groups for name in group], 1, dtype=np.float32))
    table[:, 10].clamp_(-30, 30)  # some tools store a solid Gaussian's logit as infinite
    means, quaternions, scales, opacities, flat, others = table[table.isfinite().all(1)].split(
        list(map(len, groups)), 1
    )
    harmonics = torch.cat([flat[:, None], others.reshape(len(flat), 3, rest // 3).mT], 1)
    while (count := (round(harmonics.shape[1] ** 0.5) - 1) ** 2) and not harmonics[:, count:].any():
        harmonics = harmonics[:, :count]
    return Gaussians(
        *(each.contiguous() for each in (means, quaternions, scales.exp(), opacities[:, 0].sigmoid(), harmonics))
    )


def _vertices(file: BinaryIO, size: int) -> np.ndarray:
    lines: list[list[str]] = []
    while (words := file.readline(1024).decode("utf-8-sig", "replace").split()) != ["end_header"]:
        lines.append(words or ["comment"])
        if lines[0] != ["ply"] or len(lines) > MAX_HEADER_LINES:
            raise ValueError("it has no PLY header")
    _, (_, layout, _), (_, element, count), *rest = (each for each in lines if each[0] not in ("comment", "obj_info"))
    if element != "vertex":
        raise ZooError("it is compressed; export it as a plain PLY")
    if not 0 <= int(count) <= MAX_GAUSSIANS:
        raise ZooError(f"it has {int(count):,} Gaussians, and the limit is {MAX_GAUSSIANS:,}")
    properties = rest[: next((index for index, each in enumerate(rest) if each[0] == "element"), None)]
    kind = np.dtype(
        [(name, np.dtype(TYPES.get(each, each)).newbyteorder(ORDERS[layout])) for _, each, name in properties]
    )
    if layout == "ascii":
        vertices = np.loadtxt(file, kind, max_rows=int(count), ndmin=1)
    else:
        vertices = np.fromfile(file, kind, min(int(count), size // kind.itemsize))
    if len(vertices) < int(count):
        raise ZooError(f"it is cut short, at {len(vertices):,} of {int(count):,} Gaussians")
    return vertices
