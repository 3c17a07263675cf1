"""The Pipeline interface: posed photos in, Gaussians out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from zoo.interfaces.record import Record
from zoo.interfaces.renderer import Gaussians, Renderer
from zoo.interfaces.slots import Natural, NonNegative, Positive, Slot, Steps
from zoo.interfaces.view import View
from zoo.registry import Component

Transform = Callable[[Tensor], Tensor]  # of a picture [3,H,W]


def unchanged(picture: Tensor) -> Tensor:
    return picture


@dataclass(frozen=True)
class Shot:
    """A view with its photo, the bright reference of it, and the photo enhanced: upright [3,h,w], and downscaled.

    seen: the indices of the job's points that the photo is known to show.
    """

    view: View
    photo: Path | None = None
    reference: Path | None = None
    enhanced: Tensor | None = None
    seen: np.ndarray = field(default_factory=lambda: np.zeros(0, int))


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


@dataclass(frozen=True)
class Pipeline(Component, ABC):
    """A recipe's `scene`. Reading, posing, rendering and scoring are done for it; docs/scenes.md has the keys."""

    pixels: Annotated[int, Field(ge=1024, le=50_000_000)] = 250_000
    hold_out: Natural = 0
    steps: Steps | None = None
    minutes: Positive | None = None
    checkpoint_minutes: NonNegative = 0.25
    renderer: Slot[Renderer] | None = None

    @abstractmethod
    def fit(self, job: Job, enhance: Transform) -> tuple[Gaussians, Transform]:
        """The scene, and what to do to each picture that is drawn of it."""
