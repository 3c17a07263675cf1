"""A run's validation scores, curves and sample pictures."""

import json
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from zoo.evaluation.sheet import draw_sheet, shrink
from zoo.files import atomic, write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.source import DataSource
from zoo.ops.fidelity import psnr, ssim
from zoo.ops.pixels import from_float

SAMPLES = 6
METRICS = {"psnr": psnr, "ssim": ssim}
# A photo that should come back unchanged can score without bound, and would swamp the mean.
MAX_PSNR = 45.0


@torch.no_grad()
def validate(model: Backbone, source: DataSource, run: Path, fallback: dict[str, torch.Tensor]) -> dict[str, float]:
    """Score the held-out photos and draw some. With none, draw the training batch `fallback`."""
    device = next(model.parameters()).device
    scores: list[dict[str, float]] = []
    rows = []
    for example in source.validation():
        degraded, clean = example["input"][None].to(device), example["target"][None].to(device)
        output = (model(degraded) * 255).round() / 255
        scores.append({"psnr": min(float(psnr(output, clean)), MAX_PSNR), "ssim": float(ssim(output, clean))})
        rows.append([_small(images[0]) for images in (degraded, output, clean)])
    if not rows:
        degraded = fallback["input"][:SAMPLES].to(device)
        rows = [list(map(_small, row)) for row in zip(degraded, model(degraded), fallback["target"], strict=False)]
    draw_sheet(run / "samples.png", ["input", "output", "target"], rows[:: -(-len(rows) // SAMPLES)])
    return {name: round(fmean(photo[name] for photo in scores), 4) for name in METRICS} if scores else {}


def write_history(run: Path, history: list[dict[str, float]]) -> None:
    from matplotlib.figure import Figure

    write_atomic(run / "history.json", json.dumps(history, indent=1))
    figure = Figure(figsize=(11, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for axes, title, prefix in ((left, "training losses", "loss."), (right, "validation PSNR (dB)", "psnr")):
        for name in sorted({name for row in history for name in row if name.startswith(prefix)}):
            rows = [row for row in history if name in row]
            label = name.removeprefix("loss.").replace("$", r"\$")
            axes.plot([row["step"] for row in rows], [row[name] for row in rows], ".-", label=label)
        axes.set(title=title, xlabel="step")
    left.set_yscale("symlog", linthresh=1e-3)
    left.legend()
    with atomic(run / "curves.png") as draft:
        figure.savefig(draft, format="png")


def _small(image: torch.Tensor) -> np.ndarray:
    return shrink(from_float(image.permute(1, 2, 0).float().cpu().numpy(), np.uint8))
