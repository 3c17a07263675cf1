"""From a name, folder, recipe file or Hub address to a model."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from torch import nn

from zoo import catalogue
from zoo.errors import ZooError, unknown
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.prior import Prior, add_gate, check_needs
from zoo.models.fingerprints import read_seen
from zoo.models.folder import load_weights, read_weights
from zoo.models.hub import PREFIX, pull
from zoo.models.layout import WEIGHTS_FILE
from zoo.recipes.inheritance import RECIPE_FILE, locate
from zoo.recipes.schema import Recipe, load_recipe, load_untrained

SMALL_PARAMETERS, MAX_PARAMETERS = 30_000_000, 500_000_000
MAX_MODULES = 50_000


def build(source: str | Path, *, pretrained: bool = True, overrides: Mapping[str, Any] | None = None) -> Backbone:
    """Build a model in eval mode.

    source: a name from `zoo.list_models()`, a model folder, a recipe file, or `hf://user/repo[@revision]`.
    pretrained: load its weights. A recipe that has none builds only with `False`.
    overrides: changes to its recipe, as in `{"model.depth": 6}`.
    """
    path = find_recipe(trained_or_recipe(source) if pretrained else source, trained=pretrained)
    if not pretrained:
        return assemble(load_untrained(path, overrides))
    recipe = load_recipe(path, overrides)
    if path.name != RECIPE_FILE or not path.with_name(WEIGHTS_FILE).is_file():
        raise ZooError(f"{source} has no trained weights: train it, or build it with pretrained=False")
    weights = read_weights(path.with_name(WEIGHTS_FILE))
    with torch.random.fork_rng(devices=[]):  # the initial weights are discarded, so spend none of the seed
        model = assemble(recipe)
    load_weights(model, weights)
    model.seen = read_seen(path.parent)
    return model


def trained_or_recipe(source: str | Path) -> str | Path:
    """A name that is both a trained model's and a recipe's stands for the model."""
    return catalogue.models().get(source, source) if isinstance(source, str) else source


def find_recipe(source: str | Path, *, trained: bool = False) -> Path:
    return locate(pull(source) if isinstance(source, str) and source.startswith(PREFIX) else source, trained=trained)


def assemble(recipe: Recipe) -> Backbone:
    """The recipe's model, with initial weights."""
    model = _trial(recipe)
    if any(parameter.is_meta for parameter in model.parameters()):
        model = _constructed(recipe, MAX_PARAMETERS)
    model.recipe = recipe
    model.task = recipe.task or model.task
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
    return model.eval()


def count_parameters(recipe: Recipe) -> int:
    return sum(parameter.numel() for parameter in _trial(recipe).parameters())


class _TooLarge(ZooError):
    pass


def _trial(recipe: Recipe) -> Backbone:
    """A small model as it is, and a large one on the meta device, so that one past the limits takes no memory.

    Not always on the meta device, whose first use takes over a second.
    """
    with suppress(_TooLarge, RuntimeError):  # the second is torch's, when one tensor cannot be allocated
        return _constructed(recipe, SMALL_PARAMETERS)
    with suppress(RuntimeError, TypeError), torch.device("meta"):  # a constructor may read values, and there are none
        return _constructed(recipe, MAX_PARAMETERS)
    return _constructed(recipe, MAX_PARAMETERS)


def _constructed(recipe: Recipe, most: int) -> Backbone:
    with _size_limits(most):
        model = recipe.model.build()
        if recipe.head:
            del model.head  # assigned anew, so that its parameters come last
            model.head = recipe.head.build(channels=3)
    priors = {path: module for path, module in model.named_modules() if isinstance(module, Prior)}
    for path in dict.fromkeys(recipe.gates):
        if path not in priors:
            raise unknown("Prior in gates:", path, priors)
        add_gate(priors[path])
    check_needs(model, model.supplies)
    return model


@contextmanager
def _size_limits(most: int) -> Iterator[None]:
    """Refuse a huge model as its layers register."""
    thread, parameters, modules = threading.get_ident(), 0, 0

    def count(owner: nn.Module, name: str, added: object) -> None:
        nonlocal parameters, modules
        if threading.get_ident() == thread:
            parameters += added.numel() if isinstance(added, torch.Tensor) else 0
            modules += isinstance(added, nn.Module)
            if parameters > most or modules > MAX_MODULES:
                raise _TooLarge(f"a model has at most {MAX_PARAMETERS:,} parameters in {MAX_MODULES:,} layers")

    hooks = nn.modules.module
    with (
        hooks.register_module_parameter_registration_hook(count),
        hooks.register_module_module_registration_hook(count),
    ):
        yield
