"""Tiles through a torch model."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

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


class OnTile(nn.Module):
    """A model on [B,H,W,3] tiles, with the thumbnail laid out likewise."""

    def __init__(self, model: Backbone) -> None:
        super().__init__()
        self.model = model

    def forward(self, tile: Tensor, thumbnail: Tensor | None = None, window: Tensor | None = None) -> Tensor:
        context = {} if window is None else {"window": window}
        if thumbnail is not None:
            context["thumbnail"] = thumbnail.permute(0, 3, 1, 2)
        return self.model.run(tile.permute(0, 3, 1, 2), context)[0].permute(0, 2, 3, 1)


class TorchEngine:
    def __init__(self, model: Backbone) -> None:
        self.model = model
        self.task, self.multiple, self.thumbnail = model.task, model.multiple, model.thumbnail
        self.tiling = model.tiling

    def survey(self, sample: np.ndarray) -> list[Any]:
        with recording() as statistics:
            self.run(sample, {}, None)
        return statistics

    def run(self, tile: np.ndarray, context: Mapping[str, np.ndarray], statistics: list[Any] | None) -> np.ndarray:
        like = next(self.model.parameters(), torch.empty(0))
        inputs = {name: torch.from_numpy(each)[None].to(like) for name, each in {"tile": tile, **context}.items()}
        with torch.inference_mode(), evaluating(self.model), replaying(statistics) if statistics else nullcontext():
            return OnTile(self.model)(**inputs)[0].float().cpu().numpy()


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
