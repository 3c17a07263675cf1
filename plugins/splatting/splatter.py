"""The splatter, as a recipe names it. Its work is in `optimising`, which loads only when it is run."""

from collections.abc import Sequence
from dataclasses import dataclass

from zoo import Densifier, Gaussians, Job, Pipeline, Share, Slot, Splatter, Target, register

from .densification import LongestAxisSplit


@register()
@dataclass(frozen=True)
class AdamSplatter(Splatter):
    """Seeds Gaussians, and fits them by Adam to one view a step.

    coarse: the share of the budget that is spent on downscaled pictures.
    relight: how much of a smooth difference of light between a photo and the scene is forgiven.
    prune_fog: whether Gaussians are pruned where the views saw through to their points.
    """

    densifier: Slot[Densifier] = Slot(LongestAxisSplit)
    coarse: Share = 0.6
    relight: Share = 0.8
    prune_fog: bool = True

    def fit(self, targets: Sequence[Target], job: Job, settings: Pipeline) -> Gaussians:
        from .optimising import Optimisation

        return Optimisation(self, targets, job, settings).finish()
