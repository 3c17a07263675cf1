"""Score a finished run and make it a shipped model: python benchmarks/ship.py NAME RUN

The card's prose is kept from `card` in the shipped folder's recipe.yaml, so edit it there first.
"""

import sys
from pathlib import Path

from sets import SETS, score

import zoo
from zoo.recipes.parsing import read
from zoo.restoring.onnx_engine import GRAPH_FILE


def ship(name, run):
    model, folder = zoo.build(run), Path(__file__).parents[1] / "model_cards" / name
    scores = {each: score(model, each) for each in SETS[model.task]}
    described = {"name": name, "card": read(folder / "recipe.yaml")["card"]}
    model.recipe = model.recipe.changed(described | {"results": {"scores": scores}})
    zoo.save(model, folder, overwrite=True)
    if model.thumbnail:
        zoo.export(model, folder / GRAPH_FILE, tile=True, overwrite=True)
    print(name, scores)


if __name__ == "__main__":
    ship(*sys.argv[1:])
