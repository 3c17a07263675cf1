"""Niantic's SPZ. Versions 2 to 4 are read; version 3, which more viewers read than 4, is written."""

import gzip
import struct
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.interfaces.renderer import Gaussians
from zoo.scenes.packing import bit_fields, check_gaussians, decoding, to_gaussians, with_largest

MAGIC, GZIP_MAGIC = b"NGSP", b"\x1f\x8b"
HEADER = struct.Struct("<4sIIBBBB")  # magic, version, count, degree, fractional bits, flags, streams
COLOUR_SCALE = 0.15
HARMONIC_STEP = 8  # of 256 levels: with five bits, even noise at degree 3 takes under a fifth of a PLY
# SPZ has y up and z behind, where a PLY has y down and z ahead: half a turn about x, which changes these signs.
AXIS_SIGNS = np.array([1, -1, -1], np.float32)
HARMONIC_SIGNS = np.array([-1, -1, 1, -1, 1, 1, -1, 1, -1, 1, -1, -1, 1, -1, 1], np.float32)[:, None]


def write_spz(gaussians: Gaussians, path: Path) -> None:
    unit = gaussians._replace(quaternions=F.normalize(gaussians.quaternions))
    means, quaternions, scales, opacities, harmonics = (tensor.detach().cpu().numpy() for tensor in unit)
    bits = int(np.clip(23 - np.ceil(np.log2(1.001 * np.abs(means).max(initial=1))), 0, 23))
    fixed = np.ascontiguousarray((means * AXIS_SIGNS * 2**bits).round().clip(-(2**23), 2**23 - 1), "<i4")
    higher = harmonics[:, 1:] * HARMONIC_SIGNS[: harmonics.shape[1] - 1] * 128
    streams = (
        fixed.view(np.uint8).reshape(-1, 4)[:, :3],
        _to_bytes(255 * opacities),
        _to_bytes(255 * (COLOUR_SCALE * harmonics[:, 0] + 0.5)),
        _to_bytes(16 * (np.log(scales.clip(min=1e-30)) + 10)),
        _smallest_three(np.c_[quaternions[:, 1:] * AXIS_SIGNS, quaternions[:, 0]]),
        _to_bytes(
            (higher / HARMONIC_STEP).round().clip(-128 / HARMONIC_STEP, 127 // HARMONIC_STEP) * HARMONIC_STEP + 128
        ),
    )
    header = HEADER.pack(MAGIC, 3, len(means), round(harmonics.shape[1] ** 0.5) - 1, bits, 0, 0)
    write_atomic(path, gzip.compress(header + b"".join(stream.tobytes() for stream in streams), 4, mtime=0))


def read_spz(path: Path) -> Gaussians:
    with decoding(path, "an SPZ file"), path.open("rb") as file:
        gzipped = file.peek(2).startswith(GZIP_MAGIC)
        try:
            return _decode(gzip.GzipFile(fileobj=file) if gzipped else file)
        except (gzip.BadGzipFile, zstandard.ZstdError) as error:
            raise ValueError(error) from None


def _decode(file: Any) -> Gaussians:
    magic, version, count, degree, bits, _, streams = HEADER.unpack(file.read(HEADER.size))
    if magic != MAGIC or degree > 4:
        raise ValueError("it has no SPZ header")
    if version not in (2, 3, 4):
        raise ZooError(f"it is SPZ version {version}, and versions 2 to 4 are read; export it as a PLY")
    check_gaussians(count)
    if version == 4:  # one Zstandard frame for each attribute, after a table of their sizes
        file.seek(int.from_bytes(file.read(4), "little") + 16 * streams)
        file = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)

    def take(*shape: int) -> np.ndarray:
        if len(content := file.read(size := count * int(np.prod(shape)))) < size:
            raise ZooError("it is cut short")
        return np.frombuffer(content, np.uint8).reshape(count, *shape)

    means = (np.pad(take(3, 3), ((0, 0), (0, 0), (1, 0))).view("<i4")[..., 0] >> 8) / 2.0**bits
    opacities, colours, scales = take() / 255, (take(1, 3) / 255 - 0.5) / COLOUR_SCALE, np.exp(take(3) / 16 - 10)
    if version == 2:
        xyzw = with_largest(take(3) / 127.5 - 1, np.full(count, 3))
    else:
        words = take(4).view("<u4")[:, 0]
        fields = bit_fields(words, (10, 10, 10))
        xyzw = with_largest(np.where(fields >> 9, -1, 1) * (fields & 511) / (511 * 2**0.5), words >> 30)
    higher = take((degree + 1) ** 2 - 1, 3)[:, :15] / np.float32(128) - 1  # no renderer here draws degree 4
    file.read(1)  # gzip checks its sum at the end
    harmonics = np.concatenate([colours, higher * HARMONIC_SIGNS[: higher.shape[1]]], 1, dtype=np.float32)
    return to_gaussians(means * AXIS_SIGNS, np.c_[xyzw[:, 3], xyzw[:, :3] * AXIS_SIGNS], scales, opacities, harmonics)


def _to_bytes(values: np.ndarray) -> np.ndarray:
    return values.round().clip(0, 255).astype(np.uint8)


def _smallest_three(xyzw: np.ndarray) -> np.ndarray:
    """Two bits for the index of the largest component, then a sign and nine bits for each of the others."""
    largest = np.abs(xyzw).argmax(1)
    left_out = np.arange(4) == largest[:, None]
    smallest = xyzw[~left_out].reshape(-1, 3) * np.sign(xyzw[left_out])[:, None]
    fields = (smallest < 0) * 512 + (np.abs(smallest) * 511 * 2**0.5).round().astype(np.int64)
    return (np.c_[largest, fields] << (30, 20, 10, 0)).sum(1).astype("<u4")
