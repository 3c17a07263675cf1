"""A model as an ONNX graph of free height and width, checked against torch before it is written."""

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.export import Dim

from zoo.engines.onnx_engine import open_session
from zoo.engines.torch_engine import OnTile, evaluating
from zoo.errors import ZooError
from zoo.files import refuse_existing, write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.models.building import build

OPSET = 20
TRACED, CHECKED = (75, 109), ((96, 64), (41, 131))
TOLERANCE = 1e-3


def export(model: Backbone | str | Path, out: str | Path, *, tile: bool = False, overwrite: bool = False) -> Path:
    """Write a graph from `image` [1,3,H,W] in [0, 1] to `restored`, the same.

    tile: write instead the graph that serves the command line, for a model that takes a thumbnail. It maps
        `tile` [1,H,W,3], `thumbnail` [1,T,T,3] and `window` [1,4] to the tile, restored and not yet clamped.
    """
    out = Path(out).expanduser()
    refuse_existing(out, overwrite)
    model = model if isinstance(model, Backbone) else build(model)
    name = model.recipe.name if model.recipe else type(model).__name__
    if tile and not model.thumbnail:
        raise ZooError(f"{name} has no tile graph, since it takes no thumbnail; export it without --tile")
    module = OnTile(model) if tile else model
    axes = dict.fromkeys((1, 2) if tile else (2, 3), Dim.DYNAMIC)
    traced = _inputs(model, tile, *TRACED)
    try:
        with evaluating(module), torch.no_grad(), _quiet():
            program = torch.onnx.export(
                module,
                tuple(traced.values()),
                input_names=list(traced),
                output_names=["restored"],
                dynamic_shapes=(axes, *[None] * (len(traced) - 1)),
                opset_version=OPSET,
                verbose=False,
            )
            assert program is not None
            graph = _serialised(program, model)
            error = max(_difference(module, graph, _inputs(model, tile, *size)) for size in CHECKED)
    except Exception as failure:  # the exporter and the runtime raise many types
        reason = str(failure.__cause__ or failure).strip().splitlines()[0][:200]
        raise ZooError(f"{name} cannot be expressed in ONNX: {reason}") from failure
    if not error <= TOLERANCE:
        raise ZooError(f"{name} cannot be expressed in ONNX: the graph's output is {error:.2g} from torch's")
    write_atomic(out, graph)
    return out


def _inputs(model: Backbone, tile: bool, height: int, width: int) -> dict[str, Tensor]:
    generator, side = torch.Generator().manual_seed(0), model.thumbnail
    shapes: dict[str, tuple[int, ...]] = {"image": (1, 3, height, width)}
    if tile:
        shapes = {"tile": (1, height, width, 3), "thumbnail": (1, side, side, 3), "window": (1, 4)}
    like = next(model.parameters(), torch.empty(0))
    return {name: torch.rand(shape, generator=generator).mul(0.4).to(like) for name, shape in shapes.items()}


def _serialised(program: torch.onnx.ONNXProgram, model: Backbone) -> bytes:
    from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass

    ClearMetadataAndDocStringPass()(program.model)  # each node has a stack trace, with local paths
    proto = program.model_proto
    del proto.graph.value_info[:]  # the exporter misstates the shape after an inverse FFT; runtimes infer it
    described = {"task": model.task, "multiple": model.multiple, "thumbnail": model.thumbnail}
    proto.metadata_props.add(key="zoo", value=json.dumps(described | {"tiling": asdict(model.tiling)}))
    return proto.SerializeToString()


def _difference(module: nn.Module, graph: bytes, inputs: dict[str, Tensor]) -> float:
    (output,) = open_session(graph).run(None, {name: each.cpu().numpy() for name, each in inputs.items()})
    return float((torch.from_numpy(output) - module(*inputs.values()).cpu()).abs().max())


@contextmanager
def _quiet() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
