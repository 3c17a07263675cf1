"""The MERID-GS pipeline."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from zoo import Gaussians, Job, Natural, Pipeline, Prior, Slot, Splatter, Steps, Transform, register, unchanged

from ..common.spacing import evenly_spaced
from ..splatting.splatter import AdamSplatter


@register()
@dataclass(frozen=True)
class MeridGS(Pipeline):
    """Enhanced views, a head fitted to a few references, then Gaussian splatting. docs/splatting.md has the keys."""

    head: Slot[Prior] | None = None
    head_steps: Steps = 800
    references: Natural = 10
    splat_references: bool = True
    adaptation: Annotated[float, Field(ge=0, lt=1)] = 0.0
    enhance: Literal["views", "renders"] = "views"
    auto_exposure: bool = False
    splatter: Slot[Splatter] = Slot(AdamSplatter)

    @property
    def learns_from_references(self) -> bool:
        return bool(self.head and self.references)

    def fit(self, job: Job, enhance: Transform) -> tuple[Gaussians, Transform]:
        # Here, so that checking a recipe loads nothing that only a scene needs.
        from zoo.scenes import read_photo, read_reference

        from .exposure import equalised, exposure_curve, was_dark
        from .lighting import fitted_head, lines_up

        shots = job.shots
        splatted, referenced = self._split(job)
        targets = [job.target(shot) for shot in shots]
        references = {n: job.target(shots[n], read_reference(shots[n])) for n in referenced}
        if self.enhance == "views":
            targets = equalised(targets, job)
        head: Transform = unchanged
        if self.head and references:
            head = fitted_head(self.head, [targets[n] for n in references], list(references.values()), self.head_steps)
        elif self.auto_exposure and enhance is not unchanged and was_dark(shots):
            head = exposure_curve(targets)

        if self.enhance == "renders":
            photos = {n: read_photo(path, self.pixels).pixels for n in splatted if (path := shots[n].photo)}
            dark = [job.target(shots[n], photo) for n, photo in photos.items()]
            return self.splat(dark, job), lambda picture: head(enhance(picture))

        as_taken = enhance is unchanged and not references
        targets = [target.changed(head)._replace(trusted=as_taken) for target in targets]
        for n, reference in references.items():
            if self.splat_references and lines_up(reference, targets[n]):
                targets[n] = reference._replace(trusted=True)  # which has less noise
        return self.splat([targets[n] for n in splatted], job), unchanged

    def _split(self, job: Job) -> tuple[list[int], list[int]]:
        """The numbers of the shots that are splatted, and of those whose references the head learns from."""
        count = len(job.shots)
        splatted = evenly_spaced(range(count), max(round((1 - self.adaptation) * count), 2))
        offered = [n for n, shot in enumerate(job.shots) if shot.reference]
        if self.adaptation:
            offered = [n for n in offered if n not in splatted]
        return splatted, evenly_spaced(offered, self.references if self.head else 0)
