"""Dark photos made from good ones, as a camera would take them."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from zoo import Frame, Positive, Share, register

from ..common.synthesis import Synthetic, log_uniform, record, tint

GAMMA = 2.2


@register()
class SyntheticDarkness(Synthetic):
    """Underexposure in linear light, with sensor noise, a camera's tone curve and JPEG damage.

    level: the range of the dark photo's mean, in [0, 1].
    exposed: the range that a reference's mean is brought into, so that the goal is never a dim photo.
    night: the chance of a night scene, whose lamps stay bright and whose sky and far parts stay black.
    backlit: the chance of deep shadows beside highlights that are already bright.
    """

    def __init__(
        self,
        root: Path,
        validation: Share = 0.03,
        level: tuple[Positive, Positive] = (0.015, 0.22),
        exposed: tuple[Positive, Positive] = (0.42, 0.55),
        night: Share = 0.35,
        backlit: Share = 0.15,
        jpeg: Share = 0.5,
    ) -> None:
        super().__init__(root, validation)
        self.level, self.exposed, self.night, self.backlit, self.jpeg = level, exposed, night, backlit, jpeg

    def degrade(self, rng: np.random.Generator, frame: Frame, photo: Path) -> tuple[np.ndarray, np.ndarray]:
        mean = max(self.mean(photo), 0.02)
        goal = min(float(np.clip(mean, min(self.exposed), max(self.exposed))), 2 * mean)
        clean = _lift(frame.cut(self.read(photo)), goal * (1 - mean) / max(mean * (1 - goal), 1e-3))
        level = log_uniform(rng, *self.level)
        kind = rng.random()
        if kind < self.night + self.backlit:
            if kind < self.night:
                clean = _nightfall(rng, frame, clean)
            level = log_uniform(rng, 0.16, 0.45) * goal
            # Highlights hide far more light than white can show, so they survive underexposure.
            dark = _lift(clean, level / goal, shoulder=clean.max(0, keepdims=True))
        else:
            uneven = np.exp(frame.field(rng.normal(0, 0.35 * rng.random() ** 2, (4, 4))))
            dark = clean * (min(level / goal, 0.6) * uneven)
        light = (dark * tint(rng, 0.015)) ** GAMMA
        # The noise of a mid-tone, relative to its signal, is greater the darker the photo.
        grain = log_uniform(rng, 0.08, 1.2) * 0.055 / level**0.5
        middle = level**GAMMA
        deviation = np.sqrt(light * middle + float(rng.uniform(0, 0.3) * middle**2)) * float(grain)
        noise = rng.standard_normal(light.shape, np.float32)
        noise += (noise[:1] - noise) * float(rng.uniform(0, 0.8))  # cameras smooth colour more than brightness
        if rng.random() < 0.6:
            frame.crop(noise)[:] += _blotches(rng, *frame.crop(noise).shape[1:])
        toe = 0.02 * middle
        dark = np.maximum(light + deviation * noise + toe, 0) ** (1 / GAMMA)
        dark = np.sqrt(np.maximum(dark * dark - toe ** (2 / GAMMA), 0))
        if kind >= self.night + self.backlit:
            # A camera's curve is nearly linear at its foot, so the darker a photo, the more its shadows are crushed.
            crush = float(rng.uniform(0.1, 0.85)) * min(0.07 / level, 1)
            grey = dark.mean(0, keepdims=True)
            dark *= ((grey + (dark - grey) * float(rng.random())) / level) ** crush
        # JPEG leaves nothing to restore in the very darkest photos.
        return record(rng, frame, dark, self.jpeg * min(level / 0.08, 1) ** 2), clean


def _blotches(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """[3,height,width]: the coarse colour noise that a camera's own denoiser leaves behind."""
    grain = rng.uniform(2, 7)
    coarse = torch.from_numpy(rng.standard_normal((1, 3, int(height / grain) + 2, int(width / grain) + 2), np.float32))
    coarse -= 0.7 * coarse.mean(1, keepdim=True)
    return F.interpolate(coarse, (height, width), mode="bilinear")[0].numpy() * float(rng.uniform(0.2, 0.9))


def _lift(values: np.ndarray, gain: float, shoulder: np.ndarray | None = None) -> np.ndarray:
    """Scale the shadows by `gain`, while white stays white."""
    return gain * values / (1 + (gain - 1) * (values if shoulder is None else shoulder))


def _nightfall(rng: np.random.Generator, frame: Frame, clean: np.ndarray) -> np.ndarray:
    """A well-exposed night: pools of tinted light and a few lamps, under darkness that grows upwards."""
    rising = np.linspace(-1, 1, 7)[:, None] * rng.uniform(0, 4)
    pools = 1 / (1 + np.exp(-4 * frame.field(rng.normal(rng.uniform(-2.5, 1.5), 1.5, (7, 7)) + rising)))
    lamps = frame.field(np.where(rng.random((48, 48)) < log_uniform(rng, 0.001, 0.01), rng.uniform(2, 8), 0))
    floor, glow = log_uniform(rng, 0.03, 0.3), log_uniform(rng, 0.01, 0.22)
    # A town's sky glows evenly; it is the part that must not be lifted to a noisy grey.
    unlit = (floor * clean + glow * frame.field(rng.random((3, 3)))) * (1 - pools)
    return np.minimum((clean * pools * float(rng.uniform(1, 1.6)) + unlit + lamps) * tint(rng, 0.15), 1)
