"""The interfaces of a scene method: a Pipeline prepares the views, and its Splatter fits Gaussians to them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from zoo.errors import ZooError
from zoo.interfaces.loss import Loss
from zoo.interfaces.record import Record
from zoo.interfaces.renderer import Gaussians, Renderer
from zoo.interfaces.slots import Natural, NonNegative, Positive, Slot, Steps, Weighted
from zoo.interfaces.target import Target, Transform
from zoo.interfaces.view import View
from zoo.registry import Component


def unchanged(picture: Tensor) -> Tensor:
    return picture


@dataclass(frozen=True)
class Shot:
    """A view with its photo, the bright reference of it, and the photo enhanced: upright [3,h,w], and downscaled.

    seen: the indices of the job's points that the photo is known to show.
    mask: [h,w], False where the photo is to be ignored.
    alpha: [h,w], if the photo has transparency. `enhanced` is then over black.
    """

    view: View
    photo: Path | None = None
    reference: Path | None = None
    enhanced: Tensor | None = None
    seen: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    mask: Tensor | None = None
    alpha: Tensor | None = None


@dataclass(frozen=True)
class Job:
    """What a pipeline fits a scene to. No held-out view is among its shots.

    `checkpoint` saves tensors in `folder`, with `record`. `record` and `state` are what was last saved so; at the
    start they are at step 0 and empty.
    """

    shots: list[Shot]
    points: np.ndarray
    renderer: Renderer
    device: torch.device
    folder: Path
    record: Record
    state: dict[str, Tensor]
    checkpoint: Callable[[dict[str, Tensor]], None]

    def target(self, shot: Shot, picture: Tensor | None = None) -> Target:
        """A shot's enhanced photo, or another picture of its view and size, made ready to be splatted."""
        picture = shot.enhanced if picture is None else picture
        assert picture is not None
        return Target.of(shot.view, picture, torch.from_numpy(self.points[shot.seen]).float(), shot.mask, shot.alpha)


class Splatter(Component, ABC):
    """Fits Gaussians to pictures, with the budget, cap, degree and losses that its pipeline's `settings` give."""

    @abstractmethod
    def fit(self, targets: Sequence[Target], job: Job, settings: "Pipeline") -> Gaussians: ...


@dataclass(frozen=True)
class Pipeline(Component, ABC):
    """A recipe's `scene`. Reading, posing, rendering and scoring are done for it; docs/splatting.md has the keys."""

    pixels: Annotated[int, Field(ge=1024, le=50_000_000)] = 250_000
    hold_out: Natural = 0
    steps: Steps | None = None
    minutes: Positive | None = None
    checkpoint_minutes: NonNegative = 0.25
    renderer: Slot[Renderer] | None = None
    gaussians: Annotated[int, Field(ge=100, le=20_000_000)] = 60_000
    degree: Annotated[int, Field(ge=0, le=3)] = 3
    losses: dict[str, Weighted[Loss]] = field(default_factory=dict)
    splatter: Slot[Splatter] | None = None

    @abstractmethod
    def fit(self, job: Job, enhance: Transform) -> tuple[Gaussians, Transform]:
        """The scene, and what to do to each picture that is drawn of it."""

    @property
    def learns_from_references(self) -> bool:
        """If not, they are only scored against, and have no say in which model enhances the views."""
        return False

    def splat(self, targets: Sequence[Target], job: Job) -> Gaussians:
        if self.splatter is None:
            raise ZooError("the scene has no splatter; name one in scene.splatter")
        return self.splatter.build().fit(targets, job, self)
