"""COLMAP's camera models: where a ray meets the picture, and which ray a pixel sees."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo.errors import ZooError, unknown

# In the order of COLMAP's numbers for them, each with its parameters in COLMAP's order. Radial coefficients count
# from k1; d1 to d3 divide; sx and sy are the thin prism's.
CAMERA_MODELS = {
    "SIMPLE_PINHOLE": "f cx cy",
    "PINHOLE": "fx fy cx cy",
    "SIMPLE_RADIAL": "f cx cy k1",
    "RADIAL": "f cx cy k1 k2",
    "OPENCV": "fx fy cx cy k1 k2 p1 p2",
    "OPENCV_FISHEYE": "fx fy cx cy k1 k2 k3 k4",
    "FULL_OPENCV": "fx fy cx cy k1 k2 p1 p2 k3 d1 d2 d3",
    "FOV": "fx fy cx cy omega",
    "SIMPLE_RADIAL_FISHEYE": "f cx cy k1",
    "RADIAL_FISHEYE": "f cx cy k1 k2",
    "THIN_PRISM_FISHEYE": "fx fy cx cy k1 k2 p1 p2 k3 k4 sx1 sy1",
    "RAD_TAN_THIN_PRISM_FISHEYE": "fx fy cx cy k1 k2 k3 k4 k5 k6 p2 p1 sx1 sx2 sy1 sy2",
    "SIMPLE_DIVISION": "f cx cy division",
    "DIVISION": "fx fy cx cy division",
    "SIMPLE_FISHEYE": "f cx cy",
    "FISHEYE": "fx fy cx cy",
    "EUCM": "fx fy cx cy alpha beta",
    "EQUIRECTANGULAR": "w h",
}
MAX_CAMERA_PIXELS = 250_000_000
NEWTON_STEPS = 20


@dataclass(frozen=True)
class Intrinsics:
    """A camera as COLMAP describes it. A ray is given by its slopes, x / z and y / z."""

    model: str
    width: int
    height: int
    params: Sequence[float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "params", tuple(map(float, self.params)))  # so that equal cameras hash alike
        if self.model not in CAMERA_MODELS:
            raise unknown("camera model", self.model, CAMERA_MODELS)
        if self.model == "EQUIRECTANGULAR":
            raise ZooError("a panorama cannot be splatted; cut it into perspective views first")
        if min(self.width, self.height) < 1 or self.width * self.height > MAX_CAMERA_PIXELS:
            limit = f"{MAX_CAMERA_PIXELS // 10**6} megapixels"
            raise ZooError(f"a camera cannot be {self.width}x{self.height} pixels; the limit is {limit}")
        names = CAMERA_MODELS[self.model].split()
        if not (len(self.params) == len(names) and np.isfinite(self.params).all() and self.focals.min() > 0):
            wanted = f"{', '.join(names)}, with a positive focal length"
            raise ZooError(f"a {self.model} camera has {wanted}; not {list(self.params)}")

    @cached_property
    def _named(self) -> defaultdict[str, float]:
        return defaultdict(float, zip(CAMERA_MODELS[self.model].split(), self.params, strict=True))

    @property
    def focals(self) -> np.ndarray:
        return np.array([self._named.get(name, self.params[0]) for name in ("fx", "fy")])

    @property
    def focal(self) -> float:
        return float(self.focals.mean())

    @property
    def centre(self) -> np.ndarray:
        return np.array([self._named["cx"], self._named["cy"]])

    @property
    def distorts(self) -> bool:
        """A fisheye does, even with no coefficients."""
        first_coefficient = CAMERA_MODELS[self.model].split().index("cy") + 1
        return "FISHEYE" in self.model or any(self.params[first_coefficient:])

    def project(self, slopes: np.ndarray) -> np.ndarray:
        """The pixels [...,2] of rays [...,2]."""
        return self._distorted(slopes) * self.focals + self.centre

    def unproject(self, pixels: np.ndarray) -> np.ndarray:
        """The rays [...,2] of pixels [...,2], by Newton's method. NaN where there is none in front of the camera."""
        slopes = wanted = (pixels - self.centre) / self.focals
        with np.errstate(all="ignore"):
            for _ in range(NEWTON_STEPS):
                reached = self._distorted(slopes)
                miss = wanted - reached
                if not (np.abs(miss) > 1e-9).any():
                    break
                (a, c), (b, d) = (
                    np.moveaxis(self._distorted(slopes + nudge) - reached, -1, 0) / 1e-7 for nudge in 1e-7 * np.eye(2)
                )
                x, y = np.moveaxis(miss, -1, 0) / (a * d - b * c)
                slopes = slopes + np.stack([d * x - b * y, a * y - c * x], -1)
            solved = (np.abs(miss).max(-1) < 1e-6) & ((slopes * wanted).sum(-1) > -1e-6)
        return np.where(solved[..., None], slopes, np.nan)

    @np.errstate(all="ignore")
    def _distorted(self, slopes: np.ndarray) -> np.ndarray:
        if not self.distorts:
            return slopes
        named = self._named
        bent = slopes * self._mapping(np.hypot(slopes[..., :1], slopes[..., 1:]).clip(min=1e-12))
        squared = bent[..., :1] ** 2 + bent[..., 1:] ** 2
        radial = bent * (1 + self._series("k", squared)) / (1 + self._series("d", squared))
        x, y = np.split(radial if self.model == "RAD_TAN_THIN_PRISM_FISHEYE" else bent, 2, -1)
        squared = x * x + y * y
        dx = 2 * named["p1"] * x * y + named["p2"] * (squared + 2 * x * x) + self._series("sx", squared)
        dy = 2 * named["p2"] * x * y + named["p1"] * (squared + 2 * y * y) + self._series("sy", squared)
        return radial + np.concatenate([dx, dy], -1)

    def _mapping(self, radius: np.ndarray) -> np.ndarray | float:
        """How much the model's ideal lens shortens a slope of this length."""
        named = self._named
        if "FISHEYE" in self.model:
            return np.arctan(radius) / radius
        if omega := named["omega"]:
            return np.arctan(2 * radius * np.tan(omega / 2)) / (radius * omega)
        if division := named["division"]:
            return 2 / (1 + np.sqrt(1 - 4 * division * radius**2))
        if alpha := named["alpha"]:
            return 1 / (alpha * np.sqrt(named["beta"] * radius**2 + 1) + 1 - alpha)
        return 1.0

    def _series(self, prefix: str, squared: np.ndarray) -> np.ndarray | float:
        return sum(factor * squared**power for power in range(1, 7) if (factor := self._named[f"{prefix}{power}"]))
