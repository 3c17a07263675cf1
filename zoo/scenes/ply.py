"""Gaussians as PLY files: in the layout of the original 3DGS, and in SuperSplat's compressed one."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
import torch
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.interfaces.renderer import SH_C0, Gaussians
from zoo.scenes.packing import bit_fields, check_gaussians, decoding, to_gaussians, with_largest

MAX_HEADER_LINES = 1000
ORDERS: dict[str, Literal["<", ">", "="]] = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
CHUNK = 256  # compressed Gaussians that share their ranges


def write_ply(gaussians: Gaussians, path: Path) -> None:
    """Always to degree 3 and with empty normals, since some viewers read that layout alone."""
    means, quaternions, scales, opacities, harmonics = (tensor.detach().cpu() for tensor in gaussians)
    rest = F.pad(harmonics[:, 1:].mT, (0, 16 - harmonics.shape[1])).flatten(1)
    logits = opacities.logit(1e-7)[:, None]
    table = torch.cat([means, 0 * means, harmonics[:, 0], rest, logits, scales.log(), F.normalize(quaternions)], 1)
    names = ["x", "y", "z", "nx", "ny", "nz", *_numbered("f_dc", 3), *_numbered("f_rest", 45), "opacity"]
    names += [*_numbered("scale", 3), *_numbered("rot", 4)]
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(means)}"]
    header += [*(f"property float {name}" for name in names), "end_header\n"]
    write_atomic(path, "\n".join(header).encode() + table.numpy().astype("<f4").tobytes())


def read_ply(path: Path) -> Gaussians:
    with decoding(path, "a PLY file"), path.open("rb") as file:
        elements = _elements(file, path.stat().st_size)
        return _compressed(elements) if "chunk" in elements else _plain(elements["vertex"])


def _plain(vertices: np.ndarray) -> Gaussians:
    means, log_scales = _columns(vertices, "xyz"), _columns(vertices, _numbered("scale", 3))
    opacities = torch.from_numpy(_columns(vertices, ["opacity"])[:, 0]).sigmoid().numpy()
    harmonics = np.concatenate([_columns(vertices, _numbered("f_dc", 3))[:, None], _higher_harmonics(vertices)], 1)
    return to_gaussians(means, _columns(vertices, _numbered("rot", 4)), np.exp(log_scales), opacities, harmonics)


def _compressed(elements: dict[str, np.ndarray]) -> Gaussians:
    chunks, vertices = elements["chunk"], elements["vertex"]
    chunk_of = np.arange(len(vertices)) // CHUNK

    def shares(name: str, widths: Sequence[int]) -> np.ndarray:
        return bit_fields(vertices[name], widths).astype(np.float32) / (2 ** np.array(widths, np.float32) - 1)

    def within_chunk(values: np.ndarray, names: Sequence[str]) -> np.ndarray:
        low, high = (_columns(chunks, [f"{end}_{name}" for name in names])[chunk_of] for end in ("min", "max"))
        return low + values * (high - low)

    means = within_chunk(shares("packed_position", (11, 10, 11)), "xyz")
    log_scales = within_chunk(shares("packed_scale", (11, 10, 11)), ["scale_x", "scale_y", "scale_z"])
    smallest = (shares("packed_rotation", (10, 10, 10)) - 0.5) * 2**0.5
    quaternions = with_largest(smallest, vertices["packed_rotation"] >> 30)
    rgba = shares("packed_color", (8, 8, 8, 8))
    colours = within_chunk(rgba[:, :3], "rgb") if "min_r" in (chunks.dtype.names or ()) else rgba[:, :3]
    higher = (_higher_harmonics(elements.get("sh", vertices)) + 0.5) / 32 - 4
    harmonics = np.concatenate([(colours[:, None] - 0.5) / SH_C0, higher], 1)
    return to_gaussians(means, quaternions, np.exp(log_scales), rgba[:, 3], harmonics)


def _higher_harmonics(rows: np.ndarray) -> np.ndarray:
    count = sum(name.startswith("f_rest_") for name in rows.dtype.names or ())
    if count not in (0, 9, 24, 45):
        raise ZooError(f"it has {count} f_rest values, which is no degree from 0 to 3")
    return _columns(rows, _numbered("f_rest", count)).reshape(len(rows), 3, count // 3).transpose(0, 2, 1)


def _columns(rows: np.ndarray, names: Sequence[str]) -> np.ndarray:
    if missing := [name for name in names if name not in (rows.dtype.names or ())]:
        raise ZooError(f"it holds no 3D Gaussians: its points have no {missing[0]!r}")
    return np.array([rows[name] for name in names], np.float32).reshape(len(names), len(rows)).T


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}_{number}" for number in range(count)]


def _elements(file: BinaryIO, size: int) -> dict[str, np.ndarray]:
    """The tables that hold Gaussians, which come before any others."""
    layout, declared = _header(file)
    elements = {}
    for name, count, properties in declared:
        if name not in ("chunk", "vertex", "sh"):
            break
        check_gaussians(count)
        row = np.dtype(
            [(key, np.dtype(TYPES.get(kind, kind)).newbyteorder(ORDERS[layout])) for kind, key in properties]
        )
        if layout == "ascii":
            elements[name] = np.loadtxt(file, row, max_rows=count, ndmin=1)
        else:
            elements[name] = np.fromfile(file, row, min(count, size // max(row.itemsize, 1)))
        if len(elements[name]) < count:
            raise ZooError(f"it is cut short, at {len(elements[name]):,} of {count:,} rows")
    return elements


def _header(file: BinaryIO) -> tuple[str, list[tuple[str, int, list[list[str]]]]]:
    """The layout; and each element's name, count, and properties' types and names."""
    lines: list[list[str]] = []
    while (words := file.readline(1024).decode("utf-8-sig", "replace").split()) != ["end_header"]:
        lines.append(words or ["comment"])
        if lines[0] != ["ply"] or len(lines) > MAX_HEADER_LINES:
            raise ValueError("it has no PLY header")
    _, (_, layout, _), *rest = (line for line in lines if line[0] not in ("comment", "obj_info"))
    declared: list[tuple[str, int, list[list[str]]]] = []
    for keyword, *words in rest:
        if keyword == "element":
            declared.append((words[0], int(words[1]), []))
        else:
            declared[-1][2].append(words)
    return layout, declared
