"""The MERID-GS pipeline, as a recipe names it. Its work is in `fitting`, which loads only when it is run."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from zoo import Gaussians, Job, Loss, Natural, Pipeline, Prior, Slot, Steps, Transform, Weighted, register


@register()
@dataclass(frozen=True)
class MeridGS(Pipeline):
    """Enhanced views, a head fitted to a few references, then Gaussian splatting. docs/scenes.md has the keys."""

    head: Slot[Prior] | None = None
    head_steps: Steps = 800
    references: Natural = 10
    splat_references: bool = True
    adaptation: Annotated[float, Field(ge=0, lt=1)] = 0.0
    enhance: Literal["views", "renders"] = "views"
    gaussians: Annotated[int, Field(ge=100, le=20_000_000)] = 60_000
    degree: Annotated[int, Field(ge=0, le=3)] = 3
    losses: dict[str, Weighted[Loss]] = field(default_factory=dict)

    def fit(self, job: Job, enhance: Transform) -> tuple[Gaussians, Transform]:
        from .fitting import fit

        return fit(self, job, enhance)
