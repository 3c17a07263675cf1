"""What is scored: a model of the zoo, any torch module, or a folder of results."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoo.data.folders import check_same_size
from zoo.data.pairing import Pair
from zoo.engines.torch_engine import TorchEngine, choose_device
from zoo.errors import ZooError
from zoo.evaluation.flops import gflops
from zoo.evaluation.outputs import match_outputs
from zoo.evaluation.sets import Entry, PictureSet, eight_bit
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.prior import Context, Maps
from zoo.interfaces.tiling import Tiling
from zoo.media.reading import read_picture
from zoo.models.building import build
from zoo.restoring.borders import Box
from zoo.restoring.options import Options
from zoo.restoring.pixels import restore_pixels

log = logging.getLogger("zoo")

ModelLike = nn.Module | str | Path


class AnyModule(Backbone):
    """A module from elsewhere, run on whole pictures since nothing is known of how it tiles."""

    tiling = Tiling(whole=2**20)

    def __init__(self, module: nn.Module, multiple: int) -> None:
        super().__init__()
        self.module, self.multiple = module, multiple

    def predict(self, image: Tensor, context: Context) -> tuple[Tensor, Maps]:
        name, shape = type(self.module).__name__, list(image.shape)
        try:
            output = self.module(image.clone(memory_format=torch.contiguous_format))  # it may work in place
        except (RuntimeError, AssertionError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise ZooError(
                f"{name} failed on {shape} ({reason}); if it needs padding, pass multiple=8 or more"
            ) from error
        if not isinstance(output, Tensor) or output.shape != image.shape:
            given = list(output.shape) if isinstance(output, Tensor) else f"a {type(output).__name__}"
            raise ZooError(f"{name} gave {given} for {shape}; wrap it so that it returns one picture of that shape")
        return output, {}


class ModelMethod:
    def __init__(self, label: str, model: ModelLike, tta: bool, device: str | None, multiple: int) -> None:
        if not isinstance(model, nn.Module):
            model = build(model).to(choose_device(device))
        self.model = model if isinstance(model, Backbone) else AnyModule(model, multiple)
        self.label, self.tta, self.seen = label, tta, self.model.seen
        self.parameters: int | None = sum(parameter.numel() for parameter in model.parameters())
        try:
            self.gflops = (
                None if isinstance(model, torch.jit.ScriptModule) else gflops(self.model)
            )  # its calls are hidden
        except ZooError as error:  # it may take only the benchmark's size
            log.warning("no FLOPs are counted: %s", error)
            self.gflops = None

    def result(self, entry: Entry, source: np.ndarray) -> tuple[np.ndarray, float | None]:
        """8-bit RGB, and the seconds that it took."""
        started = time.perf_counter()
        # As papers score it: a border is part of the picture.
        output = restore_pixels(
            TorchEngine(self.model), source, Options(tta=self.tta), np.uint8, content=Box.whole(source)
        )
        return output, time.perf_counter() - started


class FolderMethod:
    """With several sets, each one's results lie in a subfolder of its name."""

    tta, seen, parameters, gflops = False, b"", None, None

    def __init__(self, label: str, folder: Path, sets: Sequence[PictureSet]) -> None:
        self.label = label
        self.files: dict[Entry, Path] = {}
        for pictures in sets:
            own = folder / str(pictures.benchmark).partition(" ")[0]
            files = match_outputs(own if len(sets) > 1 or own.is_dir() else folder, pictures.entries)
            self.files |= {entry: files[entry.name] for entry in pictures.entries}

    def result(self, entry: Entry, source: np.ndarray) -> tuple[np.ndarray, float | None]:
        output = read_picture(self.files[entry]).rgb()
        check_same_size(Pair(self.files[entry], entry.input), output, source)
        return eight_bit(output), None


Method = ModelMethod | FolderMethod


def labelled(given: Any) -> list[tuple[str, Any]]:
    """One model or folder, several, or a mapping from their labels."""
    if isinstance(given, Mapping):
        return [(str(label), method) for label, method in given.items()]
    several = [given] if isinstance(given, ModelLike) else given or ()
    return [(_label(method), method) for method in several]


def _label(method: ModelLike) -> str:
    if isinstance(method, Backbone) and method.recipe:
        return method.recipe.name
    return type(method).__name__ if isinstance(method, nn.Module) else str(method)
