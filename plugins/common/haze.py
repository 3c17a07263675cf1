"""Haze made from clear photos by the scattering model, I = J t + A (1 - t) with t = exp(-density x depth)."""

import logging
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import NonNegative, Share, listed, register, whole_photo
from zoo.data import Canvas, Pair, SyntheticPairs, check_same_size, match, subfolders
from zoo.ops import to_float

from .camera import GAMMA, grey, recorded, sensor_noise, stamped

log = logging.getLogger("zoo")

HIDDEN = 0.09  # under this transmission the scene is lost, and what has to be guessed stays haze


def dark_channel(pixels: np.ndarray) -> float:
    """Of the clearest third of a photo [H,W,3] (He et al., 2009). It is near 0 unless the photo is hazy."""
    darkest = torch.from_numpy(to_float(pixels[::3, ::3].min(2)))
    return float(-F.max_pool2d(-darkest[None], 5, 3, 2).quantile(0.7))


@register()
class SyntheticHaze(SyntheticPairs):
    """Haze over `root/clear`, by the depth maps of the same names in `root/depth` where there are any.

    A depth map is a grey picture, brighter for farther. Without one, depth is a smooth surface that rises
    towards the top. The defaults are RESIDE's indoor ranges.

    relative: scale each depth map so that its farthest is 1. Otherwise white is 1.
    haziest: leave out the photos whose dark channel is above this, since they are not clear.
    tint, uneven: the spread of the airlight's colour, and of the density over the photo.
    dim: the most that the scene is dimmed, with its airlight, as a share.
    linear: the probability that haze is added in linear light, as real haze is and RESIDE's is not.
    noise: the largest deviation of the sensor's noise.
    jpeg, stamps: the probabilities of compression, and of a time stamp.
    """

    def __init__(
        self,
        root: Path,
        validation: Share = 0.03,
        density: tuple[NonNegative, NonNegative] = (0.6, 1.8),
        airlight: tuple[Share, Share] = (0.7, 1.0),
        relative: bool = True,
        haziest: Share = 1.0,
        tint: Share = 0.0,
        uneven: Share = 0.0,
        dim: Share = 0.0,
        linear: Share = 0.0,
        noise: Share = 0.0,
        jpeg: Share = 0.0,
        stamps: Share = 0.0,
    ) -> None:
        super().__init__(root, validation)
        self.density, self.airlight, self.relative = density, airlight, relative
        self.tint, self.uneven, self.dim, self.linear = tint, uneven, dim, linear
        self.noise, self.jpeg, self.stamps = noise, jpeg, stamps
        if haziest < 1:
            clear = [photo for photo in self.trained + self.held if dark_channel(self.read(photo)) <= haziest]
            self.keep(clear, f"has a dark channel of {haziest} or less")
        self.depths: dict[Path, Path] = {}
        for folder in subfolders(root, ("depth",)):
            pairing = match(self.folder, folder)
            self.depths = dict(pairing.pairs)
            if pairing.unmatched_targets:
                log.warning("depth maps without a photo: %s", listed(pairing.unmatched_targets))

    def files(self) -> list[Path]:
        return [*self.trained, *self.depths.values()]

    def degrade(self, good: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor]:
        random, x, y = canvas.random, canvas.grid.x, canvas.grid.y
        exposure, linear = 1 - self.dim * random.uniform(), random.bernoulli(self.linear)
        airlight = (random.tint(self.tint * random.uniform()) * random.uniform(*self.airlight)).clamp(max=1)
        thickness = random.uniform(*self.density) * self._depth(canvas)
        if self.uneven:
            thickness = thickness * (random.field(x, y, 1.8) * self.uneven * random.uniform() ** 2).exp()
            airlight = (airlight * (random.field(x, y, 0.6) * self.uneven / 5 * random.uniform()).exp()).clamp(max=1)
        # Haze in linear light lifts the shadows more, so the same look takes less of it.
        transmission = (-thickness * torch.where(linear, 0.7, 1)).exp()
        if self.tint:
            transmission = transmission ** random.tint(self.tint * 2 / 3)
        hazy = torch.lerp(airlight, good * exposure, transmission)
        if self.linear:
            light = torch.lerp(airlight**GAMMA, ((good * exposure + 1e-5).log() * GAMMA).exp(), transmission)
            hazy = hazy.lerp((light.log() / GAMMA).exp(), linear.float())
        if self.noise:
            hazy = hazy + sensor_noise(canvas, hazy) * self.noise * random.uniform() ** 2
        target = torch.lerp(airlight, good, (grey(transmission) / HIDDEN).clamp(max=1))
        hazy, target = stamped(canvas, self.stamps, hazy, target)
        return recorded(canvas, hazy, random.bernoulli(self.jpeg), random.uniform(70, 99)), target

    def _depth(self, canvas: Canvas) -> Tensor:
        """[B,1,H,W]."""
        random, grid = canvas.random, canvas.grid
        horizon = random.uniform(0, 0.5)
        below = ((grid.y - horizon) / (1 - horizon)).clamp(0, 1)
        ground = random.uniform(0.08, 0.85) ** below * (0.1 * random.field(grid.x, grid.y)).exp()
        if not self.depths:
            return ground
        depth = grid.cut([self._depth_map(photo)[..., :1] for photo in canvas.photos])
        if self.relative:
            depth = depth / whole_photo(lambda: depth.amax((2, 3), keepdim=True).clamp(min=1e-3))
        mapped = torch.tensor([photo in self.depths for photo in canvas.photos])
        return depth.where(mapped.to(grid.device, non_blocking=True).view(-1, 1, 1, 1), ground)

    def _depth_map(self, photo: Path) -> np.ndarray:
        """A photo without one stands in for it, and is not used."""
        pair = Pair(photo, self.depths.get(photo, photo))
        check_same_size(pair, self.read(photo), depth := self.read(pair.target))
        return depth
