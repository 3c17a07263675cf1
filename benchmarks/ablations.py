"""Each paper's main component, taken out on three seeds: python benchmarks/ablations.py DATA RUNS [PAPER ...]

Both arms of a study see the same batches for a seed, and are scored on the validation split.
"""

import sys
from pathlib import Path
from statistics import fmean, stdev

import zoo

SEEDS = (0, 1, 2)
T_95 = 4.303  # Student's t for the two degrees of freedom of three paired differences
PROTOCOL = {
    "data": {"type": "PairedFolders", "validation": 0.1},
    "train": {"optimizer": "soap", "lr": 2e-3, "betas": [0.9, 0.98], "warmup": 0.03, "clip": 1, "ema": 0.99}
    | {"checks": 1, "keep": "last", "precision": "fp32", "schedule": "cosine", "accumulate": 1, "epochs": None},
}
NO_FIGS = {"type": "SRB", "renormalisation": {"type": "ScatteringRenormalisation", "prior": "ResidualBlock"}}
# A paper's recipe, its folder of data, what narrows it for a CPU, and what takes its main component out.
STUDIES = {
    "glfs": (
        "glfs-paper",
        "lol",
        {"model.width": 12, "model.depth": 2, "model.dropout": 0, "model.drop_path": 0}
        | {"augment": {"resize": None, "crop": [64, 96], "patches": 2, "scale": [0.16, 0.55]}}
        | {"train.procedure": {"type": "Paired"}, "train.hold": 0, "train.batch": 3, "train.steps": 1500},
        {"model.tokenizer": [], "model.field": [], "model.injection": []}
        | {"model.block": {"attention": "SelfAttention", "refinement": []}},
    ),
    "merid": (
        "merid-paper",
        "lol",
        {"model.width": 16, "model.blocks": [1, 1, 1], "model.block.expansion": 2}
        | {"augment": {"crop": [32, 48], "patches": 2, "scale": [0.06, 0.5], "rotate": False}}
        | {"train.batch": 6, "train.steps": 1500},
        {"model.decoupling": {"type": "ImplicitLightUp"}},
    ),
    "fi-gaussian": (
        "fi-gaussian-paper",
        "sots-pairs",
        {"model.width": 4, "train.rates": None, "train.batch": 4, "train.steps": 1000}
        | {"augment": {"crop": [64, 96], "patches": 2, "scale": [0.14, 0.7], "rotate": False, "mixup": 0}},
        {"model.block": NO_FIGS, "model.bottleneck": [NO_FIGS]},
    ),
}


def validation_psnr(recipe, overrides, run):
    """Trained with L1 and SSIM in place of the paper's losses, which need a GPU."""
    losses = dict.fromkeys(zoo.build(recipe, pretrained=False, overrides=overrides).recipe.losses)
    losses |= {"l1": {"type": "L1", "weight": 1}, "dssim": {"type": "SSIM", "weight": 0.3}}
    return zoo.build(zoo.train(recipe, run, overrides=overrides | {"losses": losses})).recipe.results.validation["psnr"]


if __name__ == "__main__":
    data, runs, *papers = sys.argv[1:]
    for paper in papers or STUDIES:
        recipe, folder, narrowed, ablated = STUDIES[paper]
        scores = {"with": [], "without": []}
        for seed in SEEDS:
            overrides = PROTOCOL | narrowed | {"data.root": Path(data, folder), "train.seed": seed}
            for arm, changes in (("with", {}), ("without", ablated)):
                scores[arm].append(validation_psnr(recipe, overrides | changes, Path(runs, f"{paper}-{arm}-{seed}")))
        gains = [whole - cut for whole, cut in zip(scores["with"], scores["without"], strict=True)]
        cells = [", ".join(f"{score:.2f}" for score in arm) for arm in scores.values()]
        interval = T_95 * stdev(gains) / len(gains) ** 0.5
        print(f"| {paper} | {' | '.join(cells)} | {fmean(gains):+.2f} ± {interval:.2f} |", flush=True)
