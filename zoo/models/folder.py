"""A model folder: `recipe.yaml`, `model.safetensors` and a card, which together are a Hub repository."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from zoo.errors import ZooError
from zoo.files import refuse_existing, write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.models.card import CARD_FILE, write_card
from zoo.recipes.inheritance import RECIPE_FILE
from zoo.recipes.parsing import dump
from zoo.recipes.schema import FORMAT

WEIGHTS_FILE = "model.safetensors"
FILES = (RECIPE_FILE, WEIGHTS_FILE, CARD_FILE)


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
    write_atomic(folder / WEIGHTS_FILE, serialise(model.state_dict(), {"format": "pt"}))
    write_atomic(folder / RECIPE_FILE, dump(data))
    write_card(model, recipe, folder)
    return folder


def digest(model: nn.Module) -> str:
    state = sha256()
    for _, tensor in sorted(model.state_dict().items()):
        state.update(tensor.detach().cpu().float().numpy().tobytes())
    return state.hexdigest()[:16]


def serialise(tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> bytes:
    # Cloned, because safetensors refuses tensors that share memory.
    packed = {name: each.detach().cpu().contiguous().clone() for name, each in tensors.items()}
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
