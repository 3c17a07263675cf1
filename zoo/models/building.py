"""From a name, folder, recipe file or Hub address to a model."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn

from zoo import catalogue
from zoo.errors import ZooError
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.prior import check_needs
from zoo.models.folder import load_weights, read_weights
from zoo.models.hub import PREFIX, pull
from zoo.models.layout import WEIGHTS_FILE
from zoo.recipes.inheritance import RECIPE_FILE, locate
from zoo.recipes.schema import Recipe, load_recipe, load_untrained

MAX_PARAMETERS = 500_000_000
MAX_MODULES = 50_000


def build(source: str | Path, *, pretrained: bool = True, overrides: Mapping[str, Any] | None = None) -> Backbone:
    """Build a model in eval mode.

    source: a name from `zoo.list_models()`, a model folder, a recipe file, or `hf://user/repo[@revision]`.
    pretrained: load its weights. A recipe that has none builds only with `False`.
    overrides: changes to its recipe, as in `{"model.depth": 6}`.
    """
    path = find_recipe(trained_or_recipe(source) if pretrained else source)
    if not pretrained:
        return assemble(load_untrained(path, overrides))
    recipe = load_recipe(path, overrides)
    if path.name != RECIPE_FILE or not path.with_name(WEIGHTS_FILE).is_file():
        raise ZooError(f"{source} has no trained weights: train it, or build it with pretrained=False")
    weights = read_weights(path.with_name(WEIGHTS_FILE))
    with torch.random.fork_rng(devices=[]):  # the initial weights are discarded, so spend none of the seed
        model = assemble(recipe)
    load_weights(model, weights)
    return model


def trained_or_recipe(source: str | Path) -> str | Path:
    """A name that is both a trained model's and a recipe's stands for the model."""
    return catalogue.models().get(source, source) if isinstance(source, str) else source


def find_recipe(source: str | Path) -> Path:
    return locate(pull(source) if isinstance(source, str) and source.startswith(PREFIX) else source)


def assemble(recipe: Recipe) -> Backbone:
    """The recipe's model, with initial weights."""
    with _size_limits():
        model = recipe.model.build()
        if recipe.head:
            del model.head  # assigned anew, so that it counts as the last Prior
            model.head = recipe.head.build(channels=3)
    check_needs(model, ("image", *model.supplies))
    model.recipe = recipe
    model.task = recipe.task or model.task
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
    return model.eval()


@contextmanager
def _size_limits() -> Iterator[None]:
    """Refuse a huge model as its layers register, which is before their memory is touched."""
    thread, parameters, modules = threading.get_ident(), 0, 0

    def count(owner: nn.Module, name: str, added: object) -> None:
        nonlocal parameters, modules
        if threading.get_ident() == thread:
            parameters += added.numel() if isinstance(added, torch.Tensor) else 0
            modules += isinstance(added, nn.Module)
            if parameters > MAX_PARAMETERS or modules > MAX_MODULES:
                raise ZooError(f"a model has at most {MAX_PARAMETERS:,} parameters in {MAX_MODULES:,} layers")

    hooks = nn.modules.module
    with (
        hooks.register_module_parameter_registration_hook(count),
        hooks.register_module_module_registration_hook(count),
    ):
        yield
