"""A rendering beside its target, as the named tensors that a scene's losses read."""

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Rendering, Target, Tensors
from zoo.ops import bilinear_weights

LIGHT_CELLS = 5  # a side


def compared(rendering: Rendering, target: Target, relight: float, background: Tensor) -> Tensors:
    """`background` [3] goes behind both, if the target has alpha: only a clear scene then matches, whatever it is."""
    output = rendering.colour.permute(2, 0, 1)
    wanted, valid = target.picture.to(output), target.valid.to(output.device)
    if target.alpha is not None:
        alpha, behind = target.alpha.to(output), background.to(output)[:, None, None]
        output, wanted = output + (1 - rendering.alpha) * behind, wanted * (alpha > 0) + (1 - alpha) * behind
    drawn = output.detach()
    if relight and target.alpha is None:
        wanted = wanted * _light_gains(wanted, drawn, valid, relight)
    wanted = wanted.where(valid, drawn)
    return {"output": output[None], "target": wanted[None]} | _log_depths(rendering.depth, target)


def _light_gains(wanted: Tensor, drawn: Tensor, valid: Tensor, share: float) -> Tensor:
    """Gains that take out a smooth difference, such as the photographer's shadow, which only fog could explain."""
    ours, theirs = (
        F.adaptive_avg_pool2d(picture[None, :, ::4, ::4] * valid[::4, ::4], LIGHT_CELLS) + 0.05
        for picture in (drawn, wanted)
    )
    gains = (ours / theirs).clamp(0.75, 1.33) ** share
    cells = torch.arange(LIGHT_CELLS).to(gains)
    down, across = (bilinear_weights((torch.arange(side).to(gains) + 0.5) / side, cells) for side in valid.shape)
    return down @ gains[0] @ across.T  # several times quicker than interpolating


def _log_depths(drawn: Tensor, target: Target) -> Tensors:
    """Of the drawn and the true depth at the points that the view saw. With no points they are equal."""
    places, depths, inside = target.camera.project(target.points)
    places, depths = places[inside].to(drawn), depths[inside].to(drawn)
    ours = F.grid_sample(drawn[None, None], places[None, None], "nearest", "border", align_corners=False)[0, 0, 0]
    return {
        "log_depth": F.pad(torch.maximum(ours, depths / 10).log(), (0, 1)),
        "log_point_depth": F.pad(depths.log(), (0, 1)),
    }
