"""Where our plugins keep their recipes and trained models."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from zoo import Plugin


def shipped(package: str, components: Sequence[str], models: Sequence[str] = ()) -> Plugin:
    recipes, cards = Path(str(files("zoo_recipes"))), Path(str(files("zoo_model_cards")))
    return Plugin(
        components=[f"{package}.{module}" for module in components],
        recipes=[recipes / package.rpartition(".")[2]],
        models=[cards / name for name in models],
    )
