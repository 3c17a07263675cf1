"""The parts of a model that become graphs, and made-up inputs to trace each with."""

from copy import deepcopy

import torch
from torch import Tensor

from zoo.engines.torch_engine import evaluating
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.prior import Maps
from zoo.models.tracing import trace
from zoo.ops.global_statistics import recording

SIZES = (2, 75, 109), (1, 96, 64), (3, 41, 131)  # batch, height and width; a size of 1 would be traced as fixed


def whole(model: Backbone, inputs: Maps) -> Maps:
    return {"restored": model(inputs["image"])}


def tile(model: Backbone, inputs: Maps) -> Maps:
    """`tile` and `thumbnail` [B,H,W,3], and `window`, to the tile, restored and not yet clamped."""
    context = {"thumbnail": inputs["thumbnail"].permute(0, 3, 1, 2)}
    return detail(model, inputs | context | model.decide(context))


def guide(model: Backbone, inputs: Maps) -> Maps:
    return model.decide(inputs)


def detail(model: Backbone, inputs: Maps) -> Maps:
    """As `tile`, from the guide's outputs."""
    decisions = {name: values for name, values in inputs.items() if name not in ("tile", "window")}
    output, _ = model.run(inputs["tile"].permute(0, 3, 1, 2), {"window": inputs["window"]}, decisions)
    return {"restored": output.permute(0, 2, 3, 1)}


def whole_examples(model: Backbone) -> list[Maps]:
    return [{"image": _noise(model, batch, 3, height, width)} for batch, height, width in SIZES]


def tile_examples(model: Backbone) -> list[Maps]:
    side = model.thumbnail
    return [
        {
            "tile": _noise(model, *size, 3),
            "thumbnail": _noise(model, size[0], side, side, 3),
            "window": _noise(model, size[0], 4),
        }
        for size in SIZES
    ]


def guide_examples(model: Backbone) -> list[Maps]:
    return [{"thumbnail": level * _noise(model, 1, 3, model.thumbnail, model.thumbnail)} for level in (1, 0.2, 2)]


@torch.no_grad()
def detail_examples(model: Backbone) -> list[Maps]:
    with evaluating(model):
        decided = [inputs | guide(model, inputs) for inputs in guide_examples(model)]
    return [
        {"tile": _noise(model, 1, height, width, 3), "window": _noise(model, 1, 4)} | decisions
        for (_, height, width), decisions in zip(SIZES, decided, strict=True)
    ]


def trace_graph(model: Backbone, file: str, label: str) -> bytes:
    """One of a model folder's graphs."""
    model = deepcopy(model).cpu().float()
    stage, examples = (guide, guide_examples) if file == "guide.onnx" else (detail, detail_examples)
    return trace(model, stage, examples(model), weights=False, notes={"label": label})


@torch.no_grad()
def tiles_alone(model: Backbone) -> bool:
    """Whether a tile needs nothing of the photo but the thumbnail, and so no `whole_photo` statistic."""
    if not model.thumbnail:
        return False
    inputs = detail_examples(model)[0]
    with evaluating(model), recording() as statistics:
        detail(model, inputs)
    return not statistics


def _noise(model: Backbone, *shape: int) -> Tensor:
    values = 0.4 * torch.rand(shape, generator=torch.Generator().manual_seed(0))
    return values.to(next(model.parameters(), values))
