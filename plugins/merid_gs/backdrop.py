"""A blur past the edges of what the photos saw, so that a new view has no black corners."""

from collections.abc import Sequence

import torch
from torch.nn import functional as F

from zoo.interfaces.renderer import FLAT_HARMONIC, Gaussians, Renderer

from .seeding import blobs
from .targets import Target, spread, unproject

REACH, CELLS = 1.6, 16  # the grid that is laid over a picture that spans -1 to 1
EACH = CELLS**2 - round(CELLS / REACH) ** 2  # of which so many cells are outside it
VIEWS = 12
HARMLESS = 5e-4  # the share of a photo that one of them may cover


def room(gaussians: int) -> int:
    """How many of a scene's Gaussians are set aside for this."""
    return min(VIEWS, gaussians // (20 * EACH)) * EACH


def with_backdrop(scene: Gaussians, targets: Sequence[Target], renderer: Renderer, most: int) -> Gaussians:
    """Carry the colours at the edges of some views outwards, behind the scene, and keep what no photo sees."""
    if not most:
        return scene
    with torch.no_grad():
        parts = [_border(scene, target, renderer) for target in spread(targets, most // EACH)]
    extra = Gaussians(*(torch.cat(each) for each in zip(*parts, strict=True))).to(scene.means.device)
    extra = extra._replace(harmonics=F.pad(extra.harmonics, (0, 0, 0, scene.harmonics.shape[1] - 1)))
    both = Gaussians(*(torch.cat(each) for each in zip(scene, extra, strict=True)))
    # A picture's gradient for a Gaussian's colour is the share of the picture that it covers.
    grey, covered = torch.zeros_like(both.harmonics[:, :1], requires_grad=True), torch.zeros_like(both.opacities)
    for target in targets:
        picture = renderer.render(both._replace(harmonics=grey), target.halved().camera).colour[..., 0]
        covered = covered.maximum(torch.autograd.grad(picture.mean(), grey)[0][:, 0, 0] / FLAT_HARMONIC)
    covered[: len(scene.means)] = 0
    return Gaussians(*(each[covered < HARMLESS] for each in both))


def _border(scene: Gaussians, target: Target, renderer: Renderer) -> Gaussians:
    camera = target.halved().camera
    colour, _, depth = (each.cpu() for each in renderer.render(scene, camera))
    inside = round(CELLS / REACH)
    maps = F.adaptive_avg_pool2d(colour.permute(2, 0, 1), inside), F.adaptive_max_pool2d(depth[None], inside // 2)
    steps = (torch.arange(CELLS) + 0.5) * 2 * REACH / CELLS - REACH
    places = torch.cartesian_prod(steps, steps)
    places = places[places.abs().amax(1) > 1]
    colours, depths = (
        F.grid_sample(each[None], places[None, None], padding_mode="border", align_corners=False)[0, :, 0]
        for each in maps
    )
    depths = 1.15 * depths[0].clamp(min=float(depth.median()) / 2 + 1e-6)
    sizes = 0.7 * depths * REACH / CELLS * max(camera.width, camera.height) / camera.intrinsics[0, 0]
    return blobs(unproject(camera, places, depths), sizes, colours.T, opacity=0.9)
