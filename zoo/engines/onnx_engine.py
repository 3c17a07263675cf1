"""Tiles through ONNX Runtime, which starts in a tenth of torch's time."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from zoo.engines.engine import Decisions, count_workers
from zoo.interfaces.tiling import Tiling

# ONNX Runtime writes a device id and queues an event as it loads, which is before any call could stop it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def open_session(graph: bytes, weights: Mapping[str, np.ndarray] | None = None) -> Any:
    """A session that runs on its caller's thread. `weights` holds at least those that the graph leaves out."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # A graph names a weight only if it reads it, and ONNX Runtime refuses the others.
    names = [name for name in weights or () if placeholder(name).encode() in graph]
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(weights[name]) for name in names] if weights else []
    options.add_external_initializers([placeholder(name) for name in names], values)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def placeholder(weight: str) -> str:
    """What a graph calls a weight that it leaves out."""
    return f"<{weight}>"


class OnnxEngine:
    """Runs a model folder's two graphs. A tile to each core is quicker than all cores on each tile."""

    def __init__(self, guide: bytes, detail: bytes, weights: Mapping[str, np.ndarray], task: str) -> None:
        self.weights = weights  # the sessions may read them in place
        self.guide, self.detail = open_session(guide, weights), open_session(detail, weights)
        self.decided = [output.name for output in self.guide.get_outputs()]
        self.read = [given.name for given in self.detail.get_inputs()]
        described = json.loads(self.detail.get_modelmeta().custom_metadata_map["zoo"])
        self.task, self.workers = task, count_workers()
        self.multiple: int = described["multiple"]
        self.thumbnail: int = described["thumbnail"]
        self.tiling = replace(Tiling(**described["tiling"]), whole=0)  # a small photo is shared among the cores too

    def decide(self, thumbnail: np.ndarray) -> Decisions:
        inputs = {"thumbnail": np.ascontiguousarray(thumbnail.transpose(2, 0, 1)[None])}
        return inputs | dict(zip(self.decided, self.guide.run(None, inputs), strict=True))

    def survey(self, sample: Callable[[], np.ndarray], decisions: Decisions) -> None:
        """A model with such statistics has no graphs."""

    def run(self, tile: np.ndarray, window: np.ndarray, decisions: Decisions, statistics: None) -> np.ndarray:
        inputs = {"tile": tile[None], "window": window[None], **decisions}
        return self.detail.run(None, {name: np.ascontiguousarray(inputs[name], np.float32) for name in self.read})[0][0]
