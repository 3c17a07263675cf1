"""The two ONNX graphs by which a model folder runs without torch. Nothing here imports it.

A graph holds no weights: they are read from the folder's safetensors file. It is labelled with the architecture that it
was traced from, and serves any folder of that architecture, so it cannot be stale.
"""

import json
import logging
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from zoo import catalogue
from zoo.engines.onnx_engine import OnnxEngine, placeholder
from zoo.models.layout import GRAPH_FILES, WEIGHTS_FILE
from zoo.recipes.inheritance import RECIPE_FILE, resolve

log = logging.getLogger("zoo")

VERSION = 1  # of the graphs' inputs and outputs
MAX_BYTES = 4 * 2**20
MAX_SIDE = 2048  # of a thumbnail, a tile or its margin


def label(file: str, recipe: Mapping[str, Any], weights: Mapping[str, Any]) -> str:
    """What a graph depends on, as a digest. `recipe` is a folder's, as plain data."""
    parts = {"format": recipe.get("format"), "model": recipe.get("model"), "head": recipe.get("head")}
    parts |= {name: list(values.shape) for name, values in weights.items()}
    if file == "guide.onnx":  # it serves any head
        parts = {name: part for name, part in parts.items() if name.partition(".")[0] != "head"}
    described = VERSION, file, parts
    return sha256(json.dumps(described, sort_keys=True, default=str).encode()).hexdigest()


def find_graph(file: str, folder: Path, wanted: str, weights: Mapping[str, Any]) -> bytes | None:
    """The graph with the label `wanted`: one that the zoo ships, or else the folder's own if it is inert."""
    shipped = (path for name in catalogue.shipped_models() for path in catalogue.models()[name].glob("*.onnx"))
    for graph in map(Path.read_bytes, shipped):
        if wanted.encode() in graph:
            return graph
    path = folder / file
    if not path.is_file() or path.stat().st_size > MAX_BYTES or wanted.encode() not in (graph := path.read_bytes()):
        return None
    if fault := next(_faults(graph, weights), None):
        log.warning("%s is not used, since %s", path, fault)
        return None
    return graph


def open_graphs(folder: Path) -> OnnxEngine | None:
    """None if the folder needs torch, which is also what tells a user of a damaged one."""
    recipe = resolve(folder / RECIPE_FILE)
    try:
        weights = safetensors.numpy.load_file(folder / WEIGHTS_FILE)
        graphs = [find_graph(file, folder, label(file, recipe, weights), weights) for file in GRAPH_FILES]
        if graphs[0] is None or graphs[1] is None or not all(np.isfinite(values).all() for values in weights.values()):
            return None
        widened = {
            name: values.astype(np.float32) if values.dtype.kind == "f" else values for name, values in weights.items()
        }
        return OnnxEngine(graphs[0], graphs[1], widened, str(recipe["task"]))
    except Exception as error:  # safetensors, protobuf and ONNX Runtime each raise types of their own
        log.debug("%s cannot run in ONNX Runtime: %r", folder, error)
        return None


def _faults(content: bytes, weights: Mapping[str, Any]) -> Iterator[str]:
    """How a stranger's graph might do more than one pass of arithmetic on its inputs and the folder's weights."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(content)
        described = json.loads({entry.key: entry.value for entry in model.metadata_props}["zoo"])
        tiling = described["tiling"]
        sides = described["multiple"], described["thumbnail"], tiling["size"], tiling["margin"] + 1, tiling["blend"] + 1
    except (DecodeError, LookupError, TypeError, ValueError):
        yield "it is damaged"
        return
    if not all(isinstance(side, int) and 0 < side <= MAX_SIDE for side in sides):
        yield f"its tiles are not from 1 to {MAX_SIDE} pixels a side"
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    if model.functions or any(node.domain for node in model.graph.node):
        yield "it has operators that are not ONNX's own"
    if any(attribute.HasField("g") or attribute.graphs for attribute in attributes):
        yield "it has loops or branches"
    bound = set(map(placeholder, weights))
    tensors = [tensor for tensor in model.graph.initializer if tensor.name not in bound]
    tensors += [tensor for attribute in attributes for tensor in (attribute.t, *attribute.tensors)]
    sparse = any(attribute.HasField("sparse_tensor") or attribute.sparse_tensors for attribute in attributes)
    if (
        sparse
        or model.graph.sparse_initializer
        or any(tensor.data_location or tensor.external_data for tensor in tensors)
    ):
        yield "it may read other files"
