"""Score a finished run and make it a shipped model: python benchmarks/ship.py NAME RUN"""

import sys
from pathlib import Path

from sets import SETS, score

import zoo
from zoo.recipes.schema import load_recipe
from zoo.restoring.onnx_engine import GRAPH_FILE


def ship(name, run):
    model, prose = zoo.build(run), load_recipe(name).plain
    scores = {each: score(model, each) for each in SETS[model.task]}
    described = {key: prose.get(key) for key in ("name", "summary", "card")}
    model.recipe = model.recipe.changed(described | {"results": {"scores": scores}})
    folder = zoo.save(model, Path(__file__).parents[1] / "model_cards" / name, overwrite=True)
    if model.thumbnail:
        zoo.export(model, folder / GRAPH_FILE, tile=True, overwrite=True)
    print(name, scores)


if __name__ == "__main__":
    ship(*sys.argv[1:])
