"""The test sets behind the cards' scores, in the folder that ZOO_TEST_DATA names.

ZOO_SOTS_TENTH names the one that is not there: a tenth of SOTS outdoor, as `hazy` and `clear`.
"""

import os
from pathlib import Path

import zoo

# Sets from other cameras than the training data's come first.
SETS = {
    "lowlight": ("lom-tenth", "lol", "good_photos"),
    "dehaze": ("i_haze", "hsts", "sots_tenth", "reside_indoor", "good_photos"),
}
NAMED = ("lom-tenth", "lol", "hsts")


def data_folder():
    return Path(os.environ["ZOO_TEST_DATA"]).resolve() / "data"


def evaluate(model, name):
    if name in NAMED:
        return zoo.evaluate(model, benchmark=name, data=data_folder())[0]
    if name == "good_photos":
        return zoo.evaluate(model, *[data_folder() / "photos/bright"] * 2)[0]
    folder = Path(os.environ["ZOO_SOTS_TENTH"]) if name == "sots_tenth" else data_folder() / name
    return zoo.evaluate(model, folder / "hazy", folder / "clear")[0]


def measure(model, names):
    """A recipe's `results.scores` and `results.leaks`."""
    results = {name: evaluate(model, name) for name in names}
    leaks = {
        name: {"pictures": len(scores.images), "twins": len(scores.twins)} | _rounded(scores.mean_without_twins)
        for name, scores in results.items()
        if scores.twins
    }
    return {"scores": {name: _rounded(scores.mean) for name, scores in results.items()}, "leaks": leaks}


def _rounded(means):
    return {metric: round(mean, 2 if metric == "psnr" else 3) for metric, mean in means.items()}
