"""Colour encodings: what light a file's numbers stand for. Light is linear sRGB with white at 1, and is not clipped, so
a wide gamut has negative values, and HDR has values above 1. The codes are those of ITU-T H.273 (CICP).
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, Protocol

import numpy as np

from zoo.errors import ZooError
from zoo.ops.pixels import from_float, peak

Curve = Callable[[np.ndarray], np.ndarray]  # from a signal to light, both in [0, 1]

PQ, HLG = 16, 18
WHITE_NITS = 203  # HDR's reference white, ITU-R BT.2408
HLG_NITS, HLG_GAMMA = 1000, 1.2  # the reference display of ITU-R BT.2100
LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
STEPS = 65535

D65 = 0.3127, 0.3290
BT709 = 0.64, 0.33, 0.30, 0.60, 0.15, 0.06, *D65
ADOBE_RGB = 0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *D65
PRIMARIES = {  # x and y of red, green, blue and white
    # Players show standard definition, and whatever is unspecified, with BT.709's primaries.
    **dict.fromkeys((0, 1, 2, 3, 4, 5, 6, 7), BT709),
    8: (0.681, 0.319, 0.243, 0.692, 0.145, 0.049, 0.310, 0.316),
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, *D65),
    11: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.314, 0.351),
    12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, *D65),
    22: (0.630, 0.340, 0.295, 0.605, 0.155, 0.077, *D65),
}
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
D50_XYZ = np.array([0.9642, 1, 0.8249])


def srgb_curve(signal: np.ndarray) -> np.ndarray:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def gamma_curve(gamma: float, signal: np.ndarray) -> np.ndarray:
    return signal**gamma


def pq_curve(signal: np.ndarray) -> np.ndarray:
    root = signal ** (32 / 2523)
    return (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def hlg_curve(signal: np.ndarray) -> np.ndarray:
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)


TRANSFERS: dict[int, Curve] = {
    # BT.709 and its kin describe the camera. Their pictures are graded on, and shown by, displays like sRGB's.
    **dict.fromkeys((0, 1, 2, 3, 4, 5, 6, 7, 11, 12, 13, 14, 15), srgb_curve),
    8: partial(gamma_curve, 1),
    PQ: pq_curve,
    17: partial(gamma_curve, 2.6),
    HLG: hlg_curve,
}


class Encoding(Protocol):
    """Both ways take rows of pixels, [N,C]."""

    @property
    def block(self) -> int:
        """How many pixels to convert at a time."""

    def to_light(self, stored: np.ndarray) -> np.ndarray: ...

    def from_light(self, light: np.ndarray, dtype: Any) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class MatrixEncoding:
    """A curve for all channels or for each, then a matrix to sRGB's primaries."""

    curves: tuple[Curve, ...]
    matrix: np.ndarray | None = None  # None for sRGB's own primaries
    headroom: float = 1  # the light of the highest signal
    system_gamma: float = 1  # HLG's, which acts on luminance
    block = 2**14  # so that each step finds the last one's result in the cache
    _tables: dict[tuple[str, np.dtype], list[np.ndarray]] = field(default_factory=dict, repr=False)

    def to_light(self, stored: np.ndarray) -> np.ndarray:
        if stored.dtype.kind == "f":
            light = _by_channel(self.curves, stored.clip(0, 1).astype(np.float64)).astype(np.float32)
        else:
            light = _look_up(self._decoding(stored.dtype), stored)
        if self.matrix is not None and light.shape[1] == 3:
            light = light @ self._matrices[0]
        if self.system_gamma != 1:
            light *= luminance(light).clip(0) ** (self.system_gamma - 1)
        return light if self.headroom == 1 else light * np.float32(self.headroom)

    def from_light(self, light: np.ndarray, dtype: Any) -> np.ndarray:
        if self.headroom != 1:
            light = light / np.float32(self.headroom)
        if self.system_gamma != 1:
            light = light * luminance(light).clip(1e-12) ** (1 / self.system_gamma - 1)
        if self.matrix is not None and light.shape[1] == 3:
            light = light @ self._matrices[1]
        # Tables are indexed by the square root of light, which spaces the shadows finely enough.
        index = light.clip(0, 1)
        np.sqrt(index, out=index)
        index *= STEPS
        index += 0.5
        return _look_up(self._encoding(np.dtype(dtype)), index.astype(np.uint16))

    @property
    def is_srgb(self) -> bool:
        return self.matrix is None and self.has_srgb_curve

    @cached_property
    def has_srgb_curve(self) -> bool:
        """Within what tells one maker's sRGB profile from another's."""
        signal = np.linspace(0, 1, 52)
        errors = [np.abs(np.sqrt(curve(signal)) - np.sqrt(srgb_curve(signal))).max() for curve in self.curves]
        return self.headroom == 1 and max(errors) < 0.002

    @cached_property
    def _matrices(self) -> list[np.ndarray]:
        assert self.matrix is not None
        return [np.ascontiguousarray(matrix.T, np.float32) for matrix in (self.matrix, np.linalg.inv(self.matrix))]

    def _decoding(self, dtype: np.dtype) -> list[np.ndarray]:
        if (key := ("decoding", dtype)) not in self._tables:
            signal = np.linspace(0, 1, peak(dtype) + 1)
            self._tables[key] = [curve(signal).astype(np.float32) for curve in self.curves]
        return self._tables[key]

    def _encoding(self, dtype: np.dtype) -> list[np.ndarray]:
        if (key := ("encoding", dtype)) not in self._tables:
            grid = np.linspace(0, 1, STEPS + 1)
            roots = [np.sqrt(np.maximum.accumulate(curve(grid))) for curve in self.curves]
            # A curve may be flat at its foot, where the lowest signal is the one for black.
            signals = [np.interp(grid, root, grid) * (grid > 0) for root in roots]
            self._tables[key] = [from_float(signal, dtype) for signal in signals]
        return self._tables[key]


SRGB = MatrixEncoding((srgb_curve,))


@cache
def cicp_encoding(primaries: int, transfer: int) -> MatrixEncoding | None:
    """None where the numbers are already what the models know."""
    if primaries not in PRIMARIES or transfer not in TRANSFERS:
        raise ZooError(f"colour primaries {primaries} with transfer {transfer} are not read; convert it to sRGB")
    headroom = {PQ: 10_000, HLG: HLG_NITS}.get(transfer, WHITE_NITS) / WHITE_NITS
    matrix = to_srgb_matrix(colorants(PRIMARIES[primaries]))
    encoding = MatrixEncoding((TRANSFERS[transfer],), matrix, headroom, HLG_GAMMA if transfer == HLG else 1)
    return None if encoding.is_srgb else encoding


def colorants(chromaticities: tuple[float, ...]) -> np.ndarray:
    """The matrix from RGB to XYZ under D50, as an ICC profile states it."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    points = np.stack([x, y, 1 - x - y])
    primaries, white = points[:, :3], points[:, 3] / y[3]
    adaptation = np.linalg.solve(BRADFORD, np.diag(BRADFORD @ D50_XYZ / (BRADFORD @ white)) @ BRADFORD)
    return adaptation @ (primaries * np.linalg.solve(primaries, white))


def to_srgb_matrix(to_xyz: np.ndarray) -> np.ndarray | None:
    """None for sRGB's own colorants."""
    matrix = np.linalg.solve(colorants(BT709), to_xyz)
    matrix /= matrix.sum(1, keepdims=True)  # white stays white, however the colorants were rounded
    return None if np.abs(matrix - np.eye(3)).max() < 0.005 else matrix


def luminance(light: np.ndarray) -> np.ndarray:
    return light if light.shape[1] == 1 else (light @ LUMINANCE)[:, None]


def _by_channel(functions: Any, values: np.ndarray) -> np.ndarray:
    if len(functions) == 1 or values.shape[1] == 1:
        return functions[0](values)
    return np.stack([function(channel) for function, channel in zip(functions, values.T, strict=True)], 1)


def _look_up(tables: list[np.ndarray], indices: np.ndarray) -> np.ndarray:
    return _by_channel([partial(table.take, mode="clip") for table in tables], indices)
