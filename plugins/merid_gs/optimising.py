"""Fitting Gaussians to posed pictures, within a budget."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Budget, Gaussians, Job, Objective, Renderer, ZooError, progress_bar

from .free_space import FreeSpace
from .splats import Splats
from .targets import Target, locate

log = logging.getLogger("zoo")

# Until these shares of the budget, pictures are halved, Gaussians multiply, and Gaussians are pruned.
COARSE, GROWING, PRUNING = 0.35, 0.7, 0.9
FIRST = 0.15  # the share of the cap on Gaussians that a scene starts with
REFINE_EVERY = 100


@dataclass
class Optimiser:
    splats: Splats
    renderer: Renderer
    objective: Objective

    def step(self, target: Target, progress: float) -> Tensor:
        """One view: draw it, compare, and move the Gaussians. Returns the loss."""
        gaussians = self.splats.gaussians(shiny=progress >= COARSE)
        rendering = self.renderer.render(gaussians, target.camera)
        output = rendering.colour.permute(2, 0, 1)
        drawn, covered = output.detach(), target.covered.to(output.device)
        wanted = _relit(target.picture.to(output), drawn).where(covered, drawn)
        tensors = {"output": output[None], "target": wanted[None]} | _depths(rendering.depth, target)
        loss = torch.stack(list(self.objective(tensors).values())).sum()
        if not loss.isfinite():
            raise ZooError("the loss is not finite; the run keeps its last good checkpoint")
        loss.backward()
        self.splats.update(target.camera, progress, scoring=progress < GROWING)
        return loss.detach()


def _relit(wanted: Tensor, drawn: Tensor) -> Tensor:
    """Take out most of a smooth difference, such as the photographer's shadow, which only fog could explain."""
    ours, theirs = (F.adaptive_avg_pool2d(each[None, :, ::4, ::4], 5) + 0.05 for each in (drawn, wanted))
    gains = (ours / theirs).clamp(0.75, 1.33) ** 0.8
    return wanted * F.interpolate(gains, wanted.shape[1:], mode="bilinear")[0]


def _depths(drawn: Tensor, target: Target) -> dict[str, Tensor]:
    """The logarithms of the drawn and the true depth at the points that the view saw. With no points they are equal."""
    places, depths, inside = locate(target.camera, target.points)
    places, depths = places[inside].to(drawn), depths[inside].to(drawn)
    ours = F.grid_sample(drawn[None, None], places[None, None], "nearest", "border", align_corners=False)[0, 0, 0]
    pair = ours.maximum(depths / 10), depths
    return {name: F.pad(each.log(), (0, 1)) for name, each in zip(("log_depth", "log_point_depth"), pair, strict=True)}


def optimise(
    optimiser: Optimiser, targets: Sequence[Target], job: Job, budget: Budget, most: int, checkpoint_seconds: float
) -> Gaussians:
    record, splats, saved_at = job.record, optimiser.splats, job.record.seconds
    halved = [target.halved() for target in targets]
    space = FreeSpace(targets)
    if record.step:
        log.info("resuming at step %d", record.step)
    with progress_bar("splatting", 1.0) as show:
        while (progress := budget.progress(record.step, record.seconds)) < 1:
            started = time.monotonic()
            lap, place = divmod(record.step, len(targets))
            number = np.random.default_rng(lap).permutation(len(targets))[place]
            loss = optimiser.step((halved if progress < COARSE else targets)[number], progress)
            record.step += 1
            if progress < PRUNING and record.step % REFINE_EVERY == 0:
                count = round(most * min(FIRST + progress / GROWING, 1)) if progress < GROWING else 0
                splats.refine(count, space.holds(splats.gaussians(shiny=False)))
            record.seconds += time.monotonic() - started
            if record.step % 10 == 0:
                show(progress, f"step {record.step}, {len(splats):,} Gaussians, loss {float(loss):.4f}")
            if record.seconds - saved_at >= checkpoint_seconds or budget.progress(record.step, record.seconds) >= 1:
                job.checkpoint(splats.state)
                saved_at = record.seconds
    with torch.no_grad():
        gaussians = splats.gaussians()
        return Gaussians(*(each[gaussians.opacities >= 1 / 255] for each in gaussians))
