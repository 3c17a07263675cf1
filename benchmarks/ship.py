"""Score a model, and write its shipped folder and the tables of scores in the README and docs/benchmarks.md.

The card's prose is kept from `card` in the shipped folder's recipe.yaml, so edit it there first.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from score_tables import ROOT, write_pages
from sets import SETS, measure

import zoo
from zoo.models.fingerprints import fingerprint_photos, union
from zoo.recipes.parsing import read
from zoo.recipes.schema import load_recipe

CARDS = ROOT / "model_cards"
SAME_WEIGHTS = {"merid": ["merid-gs"]}


def recipe_of(name, overrides=None):
    """That of the last stage of a shipped model's training."""
    return load_recipe(f"{name}-finish" if f"{name}-finish" in zoo.list_models(pretrained=False) else name, overrides)


def ship(name, run=None, data=None):
    model = zoo.build(run).half().float() if run else zoo.build(CARDS / name)  # so that it is stored in float16
    trained = {key: value for key, value in model.recipe.plain["results"].items() if key in ("compute", "validation")}
    if data:
        photos = recipe_of(name, {"data.root": data}).data.build().photos()
        model.seen = union(model.seen, fingerprint_photos(photos))
    with TemporaryDirectory() as scratch:  # the scores are of the weights as they are stored
        model = zoo.build(zoo.save(model, scratch))
    results = trained | measure(model, SETS[model.task])
    for shipped in (name, *SAME_WEIGHTS.get(name, ())):
        card = read(CARDS / shipped / "recipe.yaml")["card"]
        model.recipe = recipe_of(shipped).changed({"name": shipped, "results": results, "card": card})
        folder = zoo.save(model, CARDS / shipped, overwrite=True)
        zoo.save(zoo.build(folder), folder, overwrite=True)  # so that the card has the recipe in its stored order
    write_pages()
    print(name, results["scores"], results["leaks"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("run", nargs="?", type=Path, help="a finished run; without one, the shipped weights stay")
    parser.add_argument("--data", type=Path, help="the recipe's data.root, for a model that did not record its scenes")
    ship(**vars(parser.parse_args()))
