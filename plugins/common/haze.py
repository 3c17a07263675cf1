"""Haze made from clear photos by the scattering model, I = J t + A (1 - t) with t = exp(-density x depth)."""

import logging
from pathlib import Path

import numpy as np

from zoo import Frame, NonNegative, Share, listed, register
from zoo.data import Pair, check_same_size, match, subfolders
from zoo.ops import to_float

from .synthesis import Synthetic, record, tint

log = logging.getLogger("zoo")


def scatter(clear: np.ndarray, transmission: np.ndarray, airlight: np.ndarray | float) -> np.ndarray:
    return (clear - airlight) * transmission + airlight


@register()
class SyntheticHaze(Synthetic):
    """Haze over `root/clear`, by the depth maps of the same names in `root/depth` where there are any.

    A depth map is a grey picture, brighter for farther, and is scaled so that its farthest is 1. Without
    one, depth is a smooth surface that mostly rises towards the top. The defaults are RESIDE's indoor ranges.

    tint, uneven: the spread of the airlight's colour, and of the density over the photo.
    dim: the most that the scene is dimmed, with its airlight, as a share.
    noise, jpeg: the largest deviation of the sensor's noise, and the chance of compression.
    """

    def __init__(
        self,
        root: Path,
        validation: Share = 0.03,
        density: tuple[NonNegative, NonNegative] = (0.6, 1.8),
        airlight: tuple[Share, Share] = (0.7, 1.0),
        tint: Share = 0.0,
        uneven: Share = 0.0,
        dim: Share = 0.0,
        noise: Share = 0.0,
        jpeg: Share = 0.0,
    ) -> None:
        super().__init__(root, validation)
        self.density, self.airlight = (min(density), max(density)), (min(airlight), max(airlight))
        self.tint, self.uneven, self.dim, self.noise, self.jpeg = tint, uneven, dim, noise, jpeg
        self.depths: dict[Path, Path] = {}
        for folder in subfolders(root, ("depth",)):
            pairing = match(self.folder, folder)
            self.depths = dict(pairing.pairs)
            self.trained = [each for each in self.trained if not each.is_relative_to(folder)]
            self.held = [each for each in self.held if not each.is_relative_to(folder)]
            if pairing.unmatched_targets:
                log.warning("depth maps without a photo: %s", listed(pairing.unmatched_targets))

    def degrade(self, rng: np.random.Generator, frame: Frame, photo: Path) -> tuple[np.ndarray, np.ndarray]:
        exposure = 1 - self.dim * rng.random()
        clear = frame.cut(self.read(photo)) * np.float32(exposure)
        thickness = float(rng.uniform(*self.density)) * self._depth(rng, frame, photo)
        if self.uneven:
            thickness *= np.exp(frame.field(rng.normal(0, self.uneven * rng.random(), (5, 5))))
        airlight = np.minimum(tint(rng, self.tint) * float(rng.uniform(*self.airlight) * exposure**0.5), 1)
        hazy = scatter(clear, np.exp(-thickness), airlight)
        if self.noise:
            hazy += rng.standard_normal(hazy.shape, np.float32) * float(self.noise * rng.random() ** 2)
        return record(rng, frame, hazy, self.jpeg), clear

    def _depth(self, rng: np.random.Generator, frame: Frame, photo: Path) -> np.ndarray:
        if photo in self.depths:
            depth = self.read(self.depths[photo])
            check_same_size(Pair(photo, self.depths[photo]), self.read(photo), depth)
            values = frame.cut(depth)[:1]
            return values / max(float(to_float(depth.max(keepdims=True)).item()), 1e-3)
        horizon, nearest = rng.uniform(0, 0.5), rng.uniform(0.2, 0.85)
        below = np.clip((np.linspace(0, 1, 6) - horizon) / (1 - horizon), 0, 1)[:, None]
        return frame.field(nearest**below * np.exp(rng.normal(0, 0.12, (6, 6))))
