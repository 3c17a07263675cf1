"""Tiles through ONNX Runtime, which starts in a tenth of torch's time."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from zoo.interfaces.tiling import Tiling

GRAPH_FILE = "tile.onnx"


def open_session(graph: Path | bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # As torch does. torchrun sets the variable, so that its processes share the cores.
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0").partition(",")[0] or 0)
    options.add_session_config_entry("session.force_spinning_stop", "1")  # decoders want the cores next
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxEngine:
    """Runs the graph of `zoo export --tile`, for a model whose only global input is its thumbnail."""

    def __init__(self, graph: Path) -> None:
        self.session = open_session(graph)
        described = json.loads(self.session.get_modelmeta().custom_metadata_map["zoo"])
        self.task: str = described["task"]
        self.multiple: int = described["multiple"]
        self.thumbnail: int = described["thumbnail"]
        self.tiling = Tiling(**described["tiling"])

    def survey(self, sample: np.ndarray) -> None:
        return None

    def run(self, tile: np.ndarray, context: Mapping[str, np.ndarray], statistics: None) -> np.ndarray:
        inputs = {name: np.ascontiguousarray(each[None]) for name, each in {"tile": tile, **context}.items()}
        return self.session.run(None, inputs)[0][0]
