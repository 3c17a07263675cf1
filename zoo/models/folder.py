"""Saving a model folder, which is also a Hub repository, and loading its weights."""

import logging
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor, nn

from zoo import plugins
from zoo.catalogue import DISTRIBUTION
from zoo.errors import ZooError
from zoo.files import refuse_existing, write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.slots import slots_in
from zoo.models import stages
from zoo.models.card import write_card
from zoo.models.fingerprints import write_seen
from zoo.models.graphs import find_graph, label
from zoo.models.layout import FILES, GRAPH_FILES, WEIGHTS_FILE
from zoo.recipes.inheritance import RECIPE_FILE
from zoo.recipes.parsing import dump
from zoo.recipes.schema import FORMAT, Recipe

log = logging.getLogger("zoo")

_traced: dict[str, bytes | None] = {}  # by label: tracing takes seconds, and training saves at every validation


def save(model: Backbone, folder: str | Path, *, overwrite: bool = False) -> Path:
    """Write a model folder that `zoo.build` opens. It holds no local path."""
    folder = Path(folder).expanduser()
    recipe = getattr(model, "recipe", None)
    if recipe is None:
        raise ZooError("only a model that zoo.build made can be saved, since the folder needs its recipe")
    for name in FILES:
        refuse_existing(folder / name, overwrite)
    if "results" in recipe.plain:
        weights = digest(model)
        current = recipe.results.weights in ("", weights)
        recipe = recipe.changed({"results": {"weights": weights} if current else None})
    data = {"format": FORMAT, "requires": recipe.requires(), "task": model.task} | recipe.plain
    tensors = {name: _narrowed(tensor) for name, tensor in model.state_dict().items()}
    write_atomic(folder / WEIGHTS_FILE, serialise(tensors, {"format": "pt"}))
    write_atomic(folder / RECIPE_FILE, dump(data))
    write_card(model, recipe, folder)
    write_seen(model.seen, folder)
    graphed = _is_ours(recipe) and stages.tiles_alone(model)
    for file in GRAPH_FILES:
        if graphed and (graph := _graph(model, file, folder, data)):
            write_atomic(folder / file, graph)
        else:
            (folder / file).unlink(missing_ok=True)
    return folder


def _narrowed(tensor: Tensor) -> Tensor:
    """In float16 if that loses nothing."""
    return tensor.half() if tensor.is_floating_point() and tensor.half().to(tensor).equal(tensor) else tensor


def _is_ours(recipe: Recipe) -> bool:
    """Whether the zoo ships every layer. Another plugin's code may change, and leave a graph of it behind."""
    components = (slot.component for slot in slots_in([recipe.model, recipe.head]))
    owners = (plugins.owner(component) for component in components if not component.__module__.startswith("zoo."))
    return all(owner and owner.distribution == DISTRIBUTION for owner in owners)


def _graph(model: Backbone, file: str, folder: Path, recipe: Mapping[str, Any]) -> bytes | None:
    weights = model.state_dict()
    wanted = label(file, recipe, weights)
    if wanted not in _traced:
        if found := find_graph(file, folder, wanted, weights):
            return found
        try:
            _traced[wanted] = stages.trace_graph(model, file, wanted)
        except ZooError as error:
            log.info("%s; so the model will run in torch", error)
            _traced[wanted] = None
    return _traced[wanted]


def digest(model: nn.Module) -> str:
    state = sha256()
    for _, tensor in sorted(model.state_dict().items()):
        state.update(tensor.detach().cpu().float().numpy().tobytes())
    return state.hexdigest()[:16]


def serialise(tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> bytes:
    # Cloned, because safetensors refuses tensors that share memory.
    packed = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    return safetensors.torch.save(packed, metadata)


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load(path.read_bytes())
    except safetensors.SafetensorError as error:
        raise ZooError(f"{path} is damaged or is no safetensors file ({error}); fetch it again") from None


def load_weights(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Load strictly: every tensor must be there, of the right shape and finite, and no other."""
    expected = model.state_dict()
    problems = [f"{name} is missing" for name in expected if name not in weights]
    for name, tensor in weights.items():
        if name not in expected:
            problems.append(f"{name} is not in the model")
        elif tensor.shape != expected[name].shape:
            problems.append(f"{name} is {list(tensor.shape)}, not {list(expected[name].shape)}")
        elif not tensor.isfinite().all():
            problems.append(f"{name} is not finite")
    if problems:
        more = f", and {len(problems) - 2} more" if len(problems) > 2 else ""
        raise ZooError(
            f"the weights do not fit the recipe's model: {'; '.join(problems[:2])}{more}. "
            "A model of another size builds with pretrained=False"
        )
    model.load_state_dict(weights)
