"""A model as an ONNX graph of free batch, height and width, checked against torch before it is written."""

from pathlib import Path

from zoo.errors import ZooError
from zoo.files import refuse_existing, write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.models import stages
from zoo.models.building import build
from zoo.models.tracing import trace


def export(model: Backbone | str | Path, out: str | Path, *, tile: bool = False, overwrite: bool = False) -> Path:
    """Write a graph from `image` [B,3,H,W] in [0, 1] to `restored`, the same.

    tile: write instead a graph for one tile of a photo, if the model takes a thumbnail. It maps `tile` [B,H,W,3],
        `thumbnail` [B,T,T,3] and `window` [B,4] to the tile, restored and not yet clamped.
    """
    out = Path(out).expanduser()
    refuse_existing(out, overwrite)
    model = model if isinstance(model, Backbone) else build(model)
    if not tile:
        graph = trace(model, stages.whole, stages.whole_examples(model))
    elif stages.tiles_alone(model):
        graph = trace(model, stages.tile, stages.tile_examples(model))
    else:
        name = model.recipe.name if model.recipe else type(model).__name__
        raise ZooError(f"{name} has no tile graph, since it needs more of a photo than a thumbnail; leave out --tile")
    write_atomic(out, graph)
    return out
