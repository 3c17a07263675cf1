"""Choosing the engine for a model."""

from zoo import catalogue
from zoo.engines.engine import Engine


def open_engine(model: str, device: str | None = None) -> Engine:
    """The quickest way to run a model: its shipped ONNX graph on a CPU, or else torch."""
    from zoo.engines.onnx_engine import GRAPH_FILE, OnnxEngine

    folder = catalogue.models().get(model)
    if folder and (folder / GRAPH_FILE).is_file() and device in (None, "cpu"):
        return OnnxEngine(folder / GRAPH_FILE)
    from zoo.engines.torch_engine import TorchEngine, choose_device
    from zoo.models.building import build

    return TorchEngine(build(model).to(choose_device(device)))
