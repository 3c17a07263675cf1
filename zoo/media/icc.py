"""ICC profiles (ICC.1:2022). Those of curves and a matrix, which is nearly all, become tables: little CMS takes several
times as long and clips to 16 bits. The rest go through it.
"""

import struct
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyvips

from zoo.media.colour import (
    BT709,
    D50_XYZ,
    HLG,
    PQ,
    SRGB,
    Curve,
    Encoding,
    MatrixEncoding,
    cicp_encoding,
    colorants,
    srgb_curve,
    to_srgb_matrix,
)
from zoo.media.vips import to_array, to_vips
from zoo.ops.pixels import from_float, to_float

SPACES = {1: (b"GRAY", b"RGB "), 3: (b"RGB ",), 4: (b"CMYK",)}
PARAMETERS = 1, 3, 4, 5, 7  # of each type of parametric curve


@dataclass(frozen=True)
class TableEncoding:
    """A printer's or a scanner's profile."""

    profile: bytes
    block = 2**21  # little CMS builds its transform anew for each

    def to_light(self, stored: np.ndarray) -> np.ndarray:
        deep = from_float(to_float(stored), np.uint16)[:, None] if stored.dtype.kind == "f" else stored[:, None]
        image = self._tagged(to_vips(_as_rows(deep), cmyk=stored.shape[1] == 4))
        light = to_array(image.icc_import(embedded=True, pcs="xyz", black_point_compensation=True).XYZ2scRGB())
        return light.reshape(-1, 3)[: len(stored), : min(stored.shape[1], 3)]

    def from_light(self, light: np.ndarray, dtype: Any) -> np.ndarray:
        image = to_vips(_as_rows(np.broadcast_to(light, (len(light), 3))[:, None])).scRGB2XYZ()
        stored = to_array(self._tagged(image).icc_export(pcs="xyz", black_point_compensation=True, depth=16))
        return from_float(to_float(stored.reshape(-1, stored.shape[2])[: len(light)]), dtype)

    def _tagged(self, image: pyvips.Image) -> pyvips.Image:
        image = image.copy()
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", self.profile)
        return image


class IdealInks:
    """CMYK without a profile, as Pillow takes it."""

    block = SRGB.block

    def to_light(self, stored: np.ndarray) -> np.ndarray:
        return SRGB.to_light((1 - to_float(stored[:, :3])) * (1 - to_float(stored[:, 3:])))

    def from_light(self, light: np.ndarray, dtype: Any) -> np.ndarray:
        rgb = SRGB.from_light(light, np.float32)
        white = rgb.max(1, keepdims=True)
        return from_float(np.concatenate([(white - rgb) / np.maximum(white, 1e-6), 1 - white], 1), dtype)


def describes(profile: bytes, channels: int) -> bool:
    return profile[36:40] == b"acsp" and profile[16:20] in SPACES[channels]


@lru_cache(16)  # a folder's photos share a few profiles
def profile_encoding(profile: bytes) -> Encoding | None:
    """None for sRGB, and for a damaged profile, which viewers too pass over."""
    try:
        count = min(int.from_bytes(profile[128:132]), 200)
        table = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
        tags = {name: memoryview(profile)[start : start + size] for name, start, size in table}
        if b"cicp" in tags and tags[b"cicp"][9] in (PQ, HLG):
            return cicp_encoding(*tags[b"cicp"][8:10])
        if profile[16:24] == b"GRAYXYZ " and b"kTRC" in tags:
            encoding = MatrixEncoding((_curve(tags[b"kTRC"]),))
        elif profile[16:20] == b"RGB " and b"rTRC" in tags:
            curves = [bytes(tags[name]) for name in (b"rTRC", b"gTRC", b"bTRC")]
            to_xyz = np.stack([_fixed(tags[name], 8, 3) for name in (b"rXYZ", b"gXYZ", b"bXYZ")], 1)
            with np.errstate(all="raise"):
                matrix = to_srgb_matrix(to_xyz)
                np.linalg.inv(to_xyz)
            encoding = MatrixEncoding(tuple(map(_curve, curves[:1] if len(set(curves)) == 1 else curves)), matrix)
        else:
            return TableEncoding(profile) if tags.keys() & {b"A2B0", b"A2B1", b"kTRC"} else None
        return None if encoding.is_srgb else encoding
    except (struct.error, LookupError, ValueError, ArithmeticError):
        return None


def make_profile(matrix: np.ndarray | None) -> bytes:
    """A version 2 profile with sRGB's curve, and the primaries that `matrix` takes to sRGB's."""

    def xyz(values: np.ndarray) -> bytes:
        return b"XYZ \0\0\0\0" + np.round(values * 65536).astype(">i4").tobytes()

    red, green, blue = (colorants(BT709) @ (np.eye(3) if matrix is None else matrix)).T
    name = b"sRGB\0" if matrix is None else b"Wide gamut, sRGB curve\0"
    points = from_float(srgb_curve(np.linspace(0, 1, 1024)), np.uint16)
    curve = struct.pack(">4s4xI", b"curv", len(points)) + points.astype(">u2").tobytes()
    tags = {
        b"desc": struct.pack(">4s4xI", b"desc", len(name)) + name + bytes(78),
        b"cprt": b"text\0\0\0\0No copyright\0",
        **{b"wtpt": xyz(D50_XYZ), b"rXYZ": xyz(red), b"gXYZ": xyz(green), b"bXYZ": xyz(blue)},
        **dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve),
    }
    start, table, values = 132 + 12 * len(tags), b"", b""
    for tag, value in tags.items():
        if value not in values:
            values += value + bytes(-len(value) % 4)
        table += struct.pack(">4sII", tag, start + values.index(value), len(value))
    head = struct.pack(">I4xI12s6H4s28x", start + len(values), 0x2100000, b"mntrRGB XYZ ", 2000, 1, 1, 0, 0, 0, b"acsp")
    return (head + xyz(D50_XYZ)[8:]).ljust(128, b"\0") + len(tags).to_bytes(4) + table + values


def _as_rows(column: np.ndarray) -> np.ndarray:
    """[N,1,C] in rows of a length that libvips is quick with; the last is filled up."""
    return np.resize(column, (-(-len(column) // 512), 512, column.shape[2]))


def _fixed(tag: bytes | memoryview, start: int, count: int) -> np.ndarray:
    return np.frombuffer(tag, ">i4", count, start) / 65536


def _curve(tag: bytes | memoryview) -> Curve:
    if tag[:4] == b"para":
        kind = int.from_bytes(tag[8:10])
        given = _fixed(tag, 12, PARAMETERS[kind]).tolist()
        g, a, b, c, d, e, f = given + [1, 1, 0, 0, 0, 0, 0][len(given) :]
        return partial(_parametric, g, a, b, *((0, 0, c, c) if kind == 2 else (c, d, e, f)))
    table = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
    if len(table) < 2:
        return partial(_parametric, table[0] / 256 if len(table) else 1, 1, 0, 0, 0, 0, 0)
    return lambda signal: np.interp(signal, np.linspace(0, 1, len(table)), table / 65535)


def _parametric(g: float, a: float, b: float, c: float, d: float, e: float, f: float, x: np.ndarray) -> np.ndarray:
    return np.where(x >= d, (a * x + b).clip(0, 2) ** np.clip(g, 0.1, 10) + e, c * x + f).clip(0, 1)
