"""Fitting Gaussians to posed pictures, within a budget."""

import logging
import math
from collections.abc import Sequence

import numpy as np
import torch

from zoo import Budget, Gaussians, Job, Loop, Objective, Pipeline, Target, ZooError

from .comparing import compared
from .free_space import FreeSpace
from .seeding import seed, usual_depth
from .splats import Splats, from_format_1
from .splatter import AdamSplatter

log = logging.getLogger("zoo")

# Until these shares of the budget, colours are the same from every side, Gaussians multiply, and Gaussians are pruned.
FLAT, GROWING, PRUNING = 0.25, 0.7, 0.9
TRUSTED_TURNS = 2  # in an epoch
SEEDED = 0.15  # the share of the cap on Gaussians that a scene starts with
REFINE_EVERY = 100
SMALLEST_SIDE = 32  # of a picture that is worth downscaling


class Optimisation(Loop):
    def __init__(self, splatter: AdamSplatter, targets: Sequence[Target], job: Job, settings: Pipeline) -> None:
        if not (settings.steps or settings.minutes):
            raise ZooError("the scene has no budget; set scene.steps or scene.minutes")
        budget = Budget(settings.steps or math.inf, 60 * (settings.minutes or math.inf))
        super().__init__(job.record, budget, settings.checkpoint_minutes)
        self.splatter, self.job, self.settings = splatter, job, settings
        self.objective, self.densifier = Objective(settings.losses, job.device), splatter.densifier.build()
        self.targets = targets
        self.turns = [n for n, target in enumerate(targets) for _ in range(TRUSTED_TURNS if target.trusted else 1)]
        self.halved = [
            target.downscaled(2) if min(target.valid.shape) >= SMALLEST_SIDE else target for target in targets
        ]
        self.free_space = FreeSpace(targets if splatter.prune_fog else [])
        points = torch.from_numpy(job.points[:: 2 * len(job.points) // settings.gaussians + 1]).float()
        depth = usual_depth(job, targets, points)
        state = from_format_1(job.state) or Splats.first_state(
            seed(targets, points, depth, int(SEEDED * settings.gaussians))
        )
        self.splats = Splats({name: rows.to(job.device, copy=True) for name, rows in state.items()}, depth)
        self.loss = torch.zeros(())

    def finish(self) -> Gaussians:
        """Spend what is left of the budget, and give the Gaussians that can be seen."""
        if self.record.step:
            log.info("resuming at step %d", self.record.step)
        with torch.enable_grad():
            self.run("splatting")
        self.splats.raise_degree(self.settings.degree)
        gaussians = Gaussians(*(tensor.detach() for tensor in self.splats.gaussians()))
        return gaussians.take(gaussians.opacities >= 1 / 255)

    def step(self) -> None:
        progress, coarse = self.progress, self.progress < self.splatter.coarse
        if progress >= FLAT:
            self.splats.raise_degree(self.settings.degree)
        epoch, place = divmod(self.record.step, len(self.turns))
        number = np.random.default_rng(epoch).permutation(self.turns)[place]
        self.fit_view((self.halved if coarse else self.targets)[number], progress)
        if progress < PRUNING and (self.record.step + 1) % REFINE_EVERY == 0:
            self.splats.prune(self.free_space.holds(self.splats.gaussians()))
            if progress < GROWING:
                share = min(SEEDED + progress / GROWING, 1)
                self.splats.densify(self.densifier, round(share * self.settings.gaussians))

    def fit_view(self, target: Target, progress: float) -> None:
        """Draw it, compare, and move the Gaussians."""
        rendering = self.job.renderer.render(self.splats.gaussians(), target.camera)
        background = torch.rand(3, generator=torch.Generator().manual_seed(self.record.step))
        relight = 0 if target.trusted else self.splatter.relight
        terms = self.objective(compared(rendering, target, relight, background))
        loss = torch.stack(list(terms.values())).sum()
        if not loss.isfinite():
            raise ZooError("the loss is not finite; the run keeps its last good checkpoint")
        loss.backward()
        if progress < GROWING:
            self.splats.accumulate(target.camera)
            self.splats.fade()
        self.splats.update(progress)
        self.loss = loss.detach()

    def checkpoint(self) -> None:
        self.job.checkpoint(self.splats.state)

    def status(self) -> str:
        return f"{len(self.splats):,} Gaussians, loss {float(self.loss):.4f}"
