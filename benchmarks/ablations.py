"""One short ablation a paper, and the mixes: python benchmarks/ablations.py DATA RUNS [STUDY ...]

Each variant trains at width 8 with one seed, and is scored on the validation split. Prints Markdown rows.
"""

import sys
from pathlib import Path

import zoo
from zoo.recipes.inheritance import locate, merge
from zoo.recipes.parsing import read
from zoo.recipes.schema import load_recipe

SHORT = {"model.width": 8, "train.steps": 200, "train.batch": 2, "train.checks": 1, "train.ema": 0.95}
AUXILIARY = {key: each.weight for key, each in load_recipe("fi-gaussian").losses.items() if key != "pixel"}
# A study's shipped recipe, whose size and protocol it borrows, and the variants whose model it takes.
STUDIES = {
    "glfs": ("glfs", ["glfs", "glfs-isotropic", "glfs-base-vit"]),
    "merid": ("merid", ["merid", "merid-no-isfga", "merid-baseline"]),
    "fi-gaussian": ("fi-gaussian", ["fi-gaussian", "fi-gaussian-figs-only", "fi-gaussian-baseline"]),
    "glfs-mixes": ("glfs", ["mix-glfs-figs", "mix-glfs-isfga", "mix-glfs-head"]),
    "merid-mixes": ("merid", ["mix-merid-srb"]),
    "fi-gaussian-mixes": ("fi-gaussian", ["mix-fi-gaussian-gsvit"]),
}


def train(shipped, label, changes, data, runs):
    root = data if shipped == "fi-gaussian" else data / "lol"
    model = zoo.build(zoo.train(shipped, runs / label, overrides=changes | SHORT | {"data.root": root}))
    scores, size = model.recipe.results.validation, sum(each.numel() for each in model.parameters())
    print(f"| `{label}` | {size:,} | {scores['psnr']:.2f} | {scores['ssim']:.3f} |", flush=True)


def model_changes(variant, shipped):
    """What a variant, and the variants under it, change in the model."""
    data = read(locate(variant))
    if variant in (shipped, f"{shipped}-paper"):
        return {}
    own = {key: data[key] for key in ("model", "head") if key in data}
    return merge(model_changes(data["base"], shipped), own)


if __name__ == "__main__":
    data, runs, *chosen = sys.argv[1:]
    for study in chosen or [*STUDIES, "loss-weights"]:
        if study == "loss-weights":
            for factor in (0, 4):
                weights = {f"losses.{key}.weight": factor * weight for key, weight in AUXILIARY.items()}
                train("fi-gaussian", f"auxiliary-losses-x{factor}", weights, Path(data), Path(runs))
        else:
            shipped, variants = STUDIES[study]
            for variant in variants:
                train(shipped, variant, model_changes(variant, shipped), Path(data), Path(runs))
