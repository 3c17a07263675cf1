"""One short ablation a paper, and the mixes: python benchmarks/ablations.py DATA RUNS [STUDY ...]

Each variant's model is trained by its paper's shipped recipe, cut short, and scored on the validation split.
"""

import sys
from pathlib import Path

import zoo
from zoo.recipes.inheritance import locate, merge
from zoo.recipes.parsing import read
from zoo.recipes.schema import load_recipe

SHORT = {"train.steps": 150, "train.checks": 1, "train.ema": 0.9}
PROTOCOLS = {
    "glfs": {"model.width": 8, "train.batch": 2},
    "merid": {"train.batch": 6},
    "fi-gaussian": {"train.batch": 3, "data.parts.bsds": None, "data.parts.nyu.validation": 0.015},
    "swift-dehaze": {"train.batch": 8, "data": {"type": "SyntheticHaze", "validation": 0.015}},
}
FOLDERS = {"glfs": "lol", "merid": "lol", "fi-gaussian": "", "swift-dehaze": "nyu"}


def model_changes(variant):
    """What a variant, and the variants that it builds on, change in the model."""
    if locate(variant).parent.name != "variants":
        paper = read(locate(variant)).get("model", {}) if variant == "glfs-paper" else {}
        return {"model": {key: each for key, each in paper.items() if isinstance(each, dict)}}
    data = read(locate(variant))
    return merge(model_changes(data["base"]), {key: data[key] for key in ("model", "head") if key in data})


def variants(*names):
    return {name: model_changes(name) for name in names}


def auxiliary_losses(factor):
    losses = load_recipe("fi-gaussian").losses
    return {f"losses.{key}.weight": factor * each.weight for key, each in losses.items() if key != "pixel"}


STUDIES = {
    "glfs": variants("glfs", "glfs-isotropic", "glfs-base-vit", "mix-glfs-figs", "mix-glfs-isfga", "mix-glfs-head"),
    "merid": variants("merid", "merid-no-isfga", "merid-baseline", "mix-merid-srb"),
    "fi-gaussian": variants("fi-gaussian", "fi-gaussian-figs-only", "fi-gaussian-baseline", "mix-fi-gaussian-gsvit")
    | {f"auxiliary-losses-x{factor}": auxiliary_losses(factor) for factor in (0, 4)},
    "swift-dehaze": {"swift-dehaze": {}, "swift-srb": {"model.prior": "SRB"}},
}

if __name__ == "__main__":
    data, runs, *chosen = sys.argv[1:]
    for recipe in chosen or STUDIES:
        for label, changes in STUDIES[recipe].items():
            overrides = changes | SHORT | PROTOCOLS[recipe] | {"data.root": Path(data, FOLDERS[recipe])}
            model = zoo.build(zoo.train(recipe, Path(runs, label), overrides=overrides))
            scores, size = model.recipe.results.validation, sum(each.numel() for each in model.parameters())
            print(f"| `{label}` | {size:,} | {scores['psnr']:.2f} | {scores['ssim']:.3f} |", flush=True)
