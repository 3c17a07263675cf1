"""From a torch module to an ONNX graph that is checked against it."""

import json
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim

from zoo.engines.onnx_engine import open_session, placeholder
from zoo.engines.torch_engine import evaluating
from zoo.errors import ZooError
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.prior import Maps

OPSET = 20
TOLERANCE = 1e-3


class _Stage(nn.Module):
    """A function of a model and named tensors, as the module that the exporter wants."""

    def __init__(self, model: Backbone, function: Callable[[Backbone, Maps], Maps], names: Sequence[str]) -> None:
        super().__init__()
        self.model, self.function, self.names = model, function, names

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        return tuple(self.function(self.model, dict(zip(self.names, inputs, strict=True))).values())


def trace(
    model: Backbone,
    function: Callable[[Backbone, Maps], Maps],
    examples: Sequence[Maps],
    *,
    weights: bool = True,
    notes: Mapping[str, Any] | None = None,
) -> bytes:
    """The graph of `function`, traced on the first example and checked on the rest. Axes on which they differ are free.

    weights: if not, the graph holds a placeholder for each, which `open_session` fills.
    notes: for the graph's metadata.
    """
    name = model.recipe.name if model.recipe else type(model).__name__
    traced, *checked = examples
    free = [
        {
            axis: Dim.DYNAMIC
            for axis, size in enumerate(tensor.shape)
            if any(other[key].shape[axis] != size for other in checked)
        }
        for key, tensor in traced.items()
    ]
    try:
        with evaluating(model), torch.no_grad(), _quiet():
            program = torch.onnx.export(
                _Stage(model, function, list(traced)),
                (list(traced.values()),),
                input_names=list(traced),
                output_names=list(function(model, traced)),
                dynamic_shapes=(free,),
                opset_version=OPSET,
                optimize=weights,
                verbose=False,
            )
            assert program is not None
            if not weights:
                _leave_out_weights(program, model)
            described = {"task": model.task, "multiple": model.multiple, "thumbnail": model.thumbnail}
            graph = _serialised(program, {**described, "tiling": asdict(model.tiling), **(notes or {})})
            session = open_session(graph, None if weights else _arrays(model.state_dict()))
            error = torch.stack([_difference(session, inputs, function(model, inputs)) for inputs in checked]).max()
    except Exception as failure:  # the exporter and the runtime raise many types
        reason = str(failure.__cause__ or failure).strip().partition("\n")[0][:200]
        raise ZooError(f"{name} cannot be expressed in ONNX: {reason}") from failure
    if not error <= TOLERANCE:
        raise ZooError(f"{name} cannot be expressed in ONNX: the graph's output is {error:.2g} from torch's")
    return graph


def _leave_out_weights(program: torch.onnx.ONNXProgram, model: Backbone) -> None:
    from onnxscript import ir

    graph, names = program.model.graph, {f"model.{name}": name for name in model.state_dict()}
    values: list[Any] = [graph.initializers.pop(name) for name in names if name in graph.initializers]
    # The optimiser would fold their values into the graph, so to it they are inputs.
    for value in values:
        value.name, value.const_value = placeholder(names[value.name]), None
        graph.inputs.append(value)
    program.optimize()
    for value in values:
        graph.inputs.remove(value)
        if value.uses():
            value.const_value = ir.ExternalTensor(
                "weights", None, None, value.dtype, shape=value.shape, name=value.name
            )
            graph.register_initializer(value)


def _serialised(program: torch.onnx.ONNXProgram, metadata: Mapping[str, Any]) -> bytes:
    from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass

    ClearMetadataAndDocStringPass()(program.model)  # each node has a stack trace, with local paths
    proto = program.model_proto
    del proto.graph.value_info[:]  # the exporter misstates the shape after an inverse FFT; runtimes infer it
    proto.metadata_props.add(key="zoo", value=json.dumps(metadata))
    return proto.SerializeToString()


def _arrays(tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    return {name: tensor.cpu().contiguous().numpy() for name, tensor in tensors.items()}


def _difference(session: Any, inputs: Maps, expected: Maps) -> Tensor:
    """The largest error of any output, relative to that output's own size where that is past 1."""
    outputs = session.run(None, _arrays({given.name: inputs[given.name] for given in session.get_inputs()}))
    pairs = zip(map(torch.from_numpy, outputs), (tensor.cpu() for tensor in expected.values()), strict=True)
    return torch.stack([(got - wanted).abs().max() / wanted.abs().max().clamp(min=1) for got, wanted in pairs]).max()


@contextmanager
def _quiet() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
