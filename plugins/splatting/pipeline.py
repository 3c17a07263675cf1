"""The plain pipeline."""

from dataclasses import dataclass

from zoo import Gaussians, Job, Pipeline, Transform, register, unchanged


@register()
@dataclass(frozen=True)
class Splatting(Pipeline):
    """Splats the views as they come."""

    def fit(self, job: Job, enhance: Transform) -> tuple[Gaussians, Transform]:
        return self.splat([job.target(shot) for shot in job.shots], job), unchanged
