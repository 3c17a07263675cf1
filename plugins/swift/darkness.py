"""Dark photos made from good ones, as a camera would take them."""

from pathlib import Path

import torch
from torch import Tensor

from zoo import Positive, Share, register
from zoo.data import Canvas, SyntheticPairs

from ..common.camera import GAMMA, brightest, grey, recorded, sensor_noise, stamped
from .tone_policy import Levels, base_layer, levels_of, ramp, restrained, well_exposed

DIMMEST_GOOD = 0.31  # the mean under which a photo that is no night is brightened
BLACK = 0.016  # the share of its light under which a photo is a black frame, and stays one


@register()
class SyntheticDarkness(SyntheticPairs):
    """Underexposure with a camera's tone curve, sensor noise and JPEG damage. `tone_policy` gives the targets.

    level: the range of the dark photo's mean, in [0, 1].
    exposed: the range that the target's mean is brought into when the input is too dark to tell the true one.
    night: the probability that a photo is taken as a night, whose lamps stay bright and whose sky stays black.
        A photo that is bright is given a nightfall first.
    backlit: the probability of deep shadows beside highlights that are already bright.
    untouched: the probability that the input is the photo itself.
    darkest: leave out the photos with a mean under this.
    jpeg, stamps: the probabilities of compression, and of a time stamp.
    """

    def __init__(
        self,
        root: Path,
        validation: Share = 0.03,
        level: tuple[Positive, Positive] = (0.015, 0.22),
        exposed: tuple[Positive, Positive] = (0.42, 0.55),
        night: Share = 0.35,
        backlit: Share = 0.15,
        untouched: Share = 0.0,
        darkest: Share = 0.0,
        jpeg: Share = 0.5,
        stamps: Share = 0.0,
    ) -> None:
        super().__init__(root, validation)
        self.keep_bright(darkest)
        self.level, self.exposed = level, sorted(exposed)
        self.night, self.backlit, self.untouched, self.jpeg, self.stamps = night, backlit, untouched, jpeg, stamps

    def degrade(self, good: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor]:
        random = canvas.random
        kind, untouched = random.uniform(), random.bernoulli(self.untouched)
        night, backlit = kind < self.night, (kind >= self.night) & (kind < self.night + self.backlit)
        if self.night:
            good = good.lerp(_nightfall(good, canvas), (night & (levels_of(good).mean > 0.4)).float())
        levels, base = levels_of(good), base_layer(good, canvas)

        # The share of its light that a photo keeps. A night with no lamps is dimmed little, or it would pass for a day.
        share = (random.log_uniform(*self.level) / self.exposed[0]).clamp(max=0.8)
        least = 0.6 - 0.42 * ramp(levels.peak / (levels.median + 0.01), 4, 10)
        share = share.where(~night, least ** random.uniform(0.15, 1))
        share = share.where(~backlit, random.log_uniform(0.12, 0.6)).where(~untouched, 1)

        # The darker a photo, the less its true level can be known.
        goal = torch.lerp(levels.mean.clamp(min=DIMMEST_GOOD), levels.mean.clamp(*self.exposed), ramp(share, 0.7, 0.25))
        goal = goal.where(~night, levels.mean + 0.45 * (0.34 - levels.mean).clamp(min=0))
        target = well_exposed(good, base, levels, goal, night)
        level = (share * goal.clamp(max=0.55)).clamp(min=0.004)

        kept = _underexposure(target, base, canvas, share, goal, night)
        if self.backlit:
            kept = kept.lerp(_backlight(base, levels, canvas, share), backlit.float())
        dark = (target * random.tint(0.015) * kept).lerp(good, untouched.float())
        target = restrained(target, dark) * (share / BLACK).clamp(max=1) ** 3

        dark = _noisy(dark, canvas, level).lerp(dark, untouched.float())
        dark, target = stamped(canvas, self.stamps, dark, target)
        quality = torch.maximum(random.uniform(62, 99), 97 - 700 * level)  # JPEG leaves nothing of the very darkest
        return recorded(canvas, dark, random.bernoulli(self.jpeg) & ~untouched, quality), target


def _underexposure(image: Tensor, base: Tensor, canvas: Canvas, share: Tensor, goal: Tensor, night: Tensor) -> Tensor:
    """The share of each value that is left, which is about `share` in the mid-tones."""
    random, x, y = canvas.random, canvas.grid.x, canvas.grid.y
    mono = grey(image)
    # Lamps hide far more light than white can show, so they survive.
    hidden = torch.where(night, random.uniform(0.2, 1.3), random.uniform(-1.3, 1.1)).clamp(0, 1)
    glow = torch.lerp(brightest(image), base.maximum(mono), random.uniform()).clamp(1e-3, 1).log()
    kept = share / (1 - (1 - share) * hidden * (glow * random.uniform(1, 4)).exp())
    vignette = random.uniform(-0.6, 0.9).clamp(min=0) * ((x - 0.5) ** 2 + (y - 0.5) ** 2)
    uneven = random.field(x, y) * 0.3 * random.uniform() ** 2 - vignette
    # A camera's curve is nearly linear at its foot, so the darker a photo, the more its shadows are crushed.
    crush = random.uniform(-0.12, 0.8) * (0.08 / (share * goal)).clamp(max=1) * torch.where(night, 0.4, 1)
    shade = torch.lerp(mono, image, random.uniform()).clamp(min=1e-3) / goal.clamp(min=0.3)
    return (kept * torch.addcmul(uneven, crush, shade.log()).exp()).clamp(max=1)


def _backlight(base: Tensor, levels: Levels, canvas: Canvas, share: Tensor) -> Tensor:
    """The share that is left when the camera exposes for the bright parts, which are mostly at the top."""
    random = canvas.random
    threshold = (levels.lights + random.uniform(-0.08, 0.12)).clamp(0.5, 0.85)
    above = base + random.uniform(0, 0.35) * (0.4 - canvas.grid.y) - threshold
    return torch.lerp(share, random.uniform(0.8, 1.1), (above / random.uniform(0.04, 0.1)).sigmoid())


def _nightfall(image: Tensor, canvas: Canvas) -> Tensor:
    """A well-exposed night: pools of tinted light, under darkness that grows upwards."""
    random, x, y = canvas.random, canvas.grid.x, canvas.grid.y
    rising = random.uniform(0, 8) * (y - 0.5) + random.uniform(-3.5, 0)
    pools = (4 * (1.5 * random.field(x, y, 2.5) + rising)).sigmoid()
    light = torch.lerp(random.log_uniform(0.01, 0.2), random.uniform(1, 1.6), pools)
    return (image * random.tint(0.15) * light).clamp(max=1)


def _noisy(dark: Tensor, canvas: Canvas, level: Tensor) -> Tensor:
    """With shot and read noise in linear light, which is stronger against its signal the darker the photo."""
    random = canvas.random
    grain = random.log_uniform(0.05, 1.5) * 0.055 / level.clamp(min=0.012).sqrt()
    light, middle = (dark.clamp(min=1e-5).log() * GAMMA).exp(), level**GAMMA
    deviation = torch.addcmul(random.uniform(0, 0.35) * middle**2, light, middle).sqrt() * grain
    toe = 0.02 * middle
    light = torch.addcmul(light + toe, deviation, sensor_noise(canvas, dark)).clamp(min=1e-12)
    return ((light.log() * (2 / GAMMA)).exp() - toe ** (2 / GAMMA)).clamp(min=0).sqrt()
