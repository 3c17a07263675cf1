"""What runs a model on one tile. Nothing here imports torch, so the command line can do without it."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from zoo import catalogue
from zoo.restoring.tiles import Tiling


class Engine(Protocol):
    """Images are float32 [H,W,3]. The attributes are those of a `Backbone`."""

    task: str
    multiple: int
    thumbnail: int
    tiling: Tiling

    def survey(self, sample: np.ndarray) -> Any:
        """The global statistics of a sample of the photo, for `run` to use in every tile."""

    def run(self, tile: np.ndarray, context: Mapping[str, np.ndarray], statistics: Any) -> np.ndarray: ...


def open_engine(model: str, device: str | None = None) -> Engine:
    """The quickest way to run a model: its shipped ONNX graph on a CPU, or else torch."""
    from zoo.restoring.onnx_engine import GRAPH_FILE, OnnxEngine

    folder = catalogue.models().get(model)
    if folder and (folder / GRAPH_FILE).is_file() and device in (None, "cpu"):
        return OnnxEngine(folder / GRAPH_FILE)
    from zoo.models.building import build
    from zoo.restoring.torch_engine import TorchEngine, choose_device

    return TorchEngine(build(model).to(choose_device(device)))
