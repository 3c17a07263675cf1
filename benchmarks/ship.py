"""Score a finished run and make it a shipped model: python benchmarks/ship.py NAME RUN

The card's prose is kept from `card` in the shipped folder's recipe.yaml, so edit it there first.
"""

import sys
from pathlib import Path

from sets import SETS, score

import zoo
from zoo.recipes.parsing import read
from zoo.recipes.schema import load_recipe


def recipe_of(name):
    """That of the last stage of a shipped model's training."""
    return load_recipe(f"{name}-finish" if f"{name}-finish" in zoo.list_models(pretrained=False) else name)


def ship(name, run):
    model, folder = zoo.build(run), Path(__file__).parents[1] / "model_cards" / name
    results = model.recipe.plain["results"] | {"scores": {each: score(model, each) for each in SETS[model.task]}}
    card = read(folder / "recipe.yaml")["card"]
    model.recipe = recipe_of(name).changed({"name": name, "results": results, "card": card})
    zoo.save(model, folder, overwrite=True)
    print(name, results["scores"])


if __name__ == "__main__":
    ship(*sys.argv[1:])
