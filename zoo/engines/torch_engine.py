"""Tiles through a torch model."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoo.engines.engine import WHOLE_WINDOW, Decisions
from zoo.errors import ZooError
from zoo.interfaces.backbone import Backbone
from zoo.ops.global_statistics import recording, replaying


def choose_device(name: str | None) -> torch.device:
    """The device named, or else this process's CUDA GPU, or else the CPU."""
    if name is None:
        gpus = torch.cuda.device_count()
        name = f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % gpus}" if gpus else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError):  # which of them depends on how torch was built
        raise ZooError(f"torch cannot use the device {name!r} here; try --device cpu") from None


class TorchEngine:
    workers = 1  # torch shares each tile among the cores

    def __init__(self, model: Backbone) -> None:
        self.model = model
        self.task, self.multiple, self.thumbnail = model.task, model.multiple, model.thumbnail
        self.tiling = model.tiling

    def decide(self, thumbnail: np.ndarray) -> Decisions:
        context = {"thumbnail": self._tensor(thumbnail).permute(2, 0, 1)[None]}
        with torch.inference_mode(), evaluating(self.model):
            maps = context | self.model.decide(context)
        return {name: values.float().cpu().numpy() for name, values in maps.items()}

    def survey(self, sample: Callable[[], np.ndarray], decisions: Decisions) -> list[Any]:
        def recorded(image: np.ndarray) -> list[Any]:
            with recording() as statistics:
                self.run(image, WHOLE_WINDOW, decisions, None)
            return statistics

        # A speck shows whether the model has any, for far less than the sample would cost.
        return recorded(np.full((16, 16, 3), 0.5, np.float32)) and recorded(sample())

    def run(self, tile: np.ndarray, window: np.ndarray, decisions: Decisions, statistics: Any) -> np.ndarray:
        image, context = self._tensor(tile)[None].permute(0, 3, 1, 2), {"window": self._tensor(window)[None]}
        maps = {name: self._tensor(values) for name, values in decisions.items()}
        with torch.inference_mode(), evaluating(self.model), replaying(statistics) if statistics else nullcontext():
            return self.model.run(image, context, maps)[0][0].permute(1, 2, 0).float().cpu().numpy()

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(next(self.model.parameters(), torch.empty(0)))


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Eval mode for a while, so that a model in training is neither dropped out nor has its statistics moved."""
    training = [module for module in model.modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True
