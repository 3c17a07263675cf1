"""`zoo.evaluate`: models scored on a folder."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode, sdpa_flop_count

from zoo.data.folders import check_same_size
from zoo.data.pairing import Pair, match_all, pictures
from zoo.engines.torch_engine import TorchEngine, choose_device, evaluating
from zoo.errors import ZooError
from zoo.evaluation.metrics import Case, Metric, find_metric
from zoo.evaluation.sheet import draw_sheet, shrink
from zoo.interfaces.backbone import Backbone
from zoo.media.picture import Picture
from zoo.media.reading import read_picture
from zoo.media.writing import write_picture
from zoo.models.building import build
from zoo.ops.pixels import from_float, to_float
from zoo.progress import progress_bar
from zoo.restoring.pixels import Options, restore_pixels

FLOPS_SIDE = 256
SHEET_ROWS = 8


@dataclass
class Scores:
    """One model's results. `gflops` is for 256x256, and `seconds` is the median time to restore a picture."""

    model: str
    parameters: int
    gflops: float
    scaled_to_reference: bool
    tta: bool
    seconds: float = 0.0
    mean: dict[str, float] = field(default_factory=dict)
    images: dict[str, dict[str, float]] = field(default_factory=dict)


def evaluate(
    models: Backbone | str | Path | Sequence[Backbone | str | Path],
    inputs: str | Path,
    targets: str | Path | None = None,
    *,
    metrics: Sequence[str] | None = None,
    scale_to_reference: bool = False,
    tta: bool = False,
    sheet: str | Path | None = None,
    device: str | None = None,
) -> list[Scores]:
    """Score each model's 8-bit output for `inputs`: by PSNR and SSIM with `targets`, else by LOE, DE and EME.

    scale_to_reference: first scale each output to its reference's mean, which flatters a model.
    sheet: a PNG to write, with the models' results side by side.
    """
    models = [models] if isinstance(models, Backbone | str | Path) else models
    names = [name.lower() for name in metrics or (("psnr", "ssim") if targets else ("loe", "de", "eme"))]
    chosen = {name: find_metric(name) for name in names}
    needy = [name for name, each in chosen.items() if each.needs_target] + ["scaling"] * scale_to_reference
    if needy and not targets:
        raise ZooError(f"{needy[0]} needs references; give their folder with --targets")
    folder = Path(inputs).expanduser()
    cases = _cases(folder, Path(targets).expanduser() if targets else None)
    built = [each if isinstance(each, Backbone) else build(each).to(choose_device(device)) for each in models]
    results = [
        Scores(_label(given), sum(p.numel() for p in model.parameters()), gflops(model), scale_to_reference, tta)
        for given, model in zip(models, built, strict=True)
    ]
    times: list[list[float]] = [[] for _ in built]
    rows = []
    with TemporaryDirectory() as scratch, progress_bar("scoring", len(cases)) as show:
        sets = {name: each for name, each in chosen.items() if each.of_folders}
        for number, (path, reference) in enumerate(cases):
            name = path.name if path == folder else path.relative_to(folder).as_posix()
            show(number, name)
            source, target = _read(path, reference)
            outputs = []
            for model, scores, taken in zip(built, results, times, strict=True):
                started = time.perf_counter()
                output = restore_pixels(TorchEngine(model), source, Options(tta=tta), np.uint8)
                taken.append(time.perf_counter() - started)
                if scale_to_reference:
                    output = from_float(to_float(output) * float(target.mean() / max(output.mean(), 1e-6)), np.uint8)
                case = Case(_eight_bit(source), output, target)
                scores.images[name] = {key: each.of_case(case) for key, each in chosen.items() if each.of_case}
                outputs.append(output)
            shown = outputs if reference is None else [*outputs, target]
            for index, pixels in enumerate(shown if sets else ()):
                write_picture(Picture(pixels), Path(scratch, str(index), f"{number}.png"))
            if sheet and number % -(-len(cases) // SHEET_ROWS) == 0:
                rows.append([shrink(each) for each in (_eight_bit(source), *shown)])
        for index, (scores, taken) in enumerate(zip(results, times, strict=True)):
            folders = [str(Path(scratch, str(each))) for each in (index, len(results))]
            scores.seconds = median(taken)
            scores.mean = {key: _mean(key, each, scores, folders) for key, each in chosen.items()}
    if sheet:
        draw_sheet(Path(sheet), ["input", *(each.model for each in results), *(["reference"] if targets else [])], rows)
    return results


def gflops(model: Backbone) -> float:
    """Of convolutions, matrix products and attention at 256x256, with a multiply-add as two."""

    def attention(query: Any, key: Any, value: Any, *_: Any, **__: Any) -> int:
        return sdpa_flop_count(query, key, value)

    on_cpu = {torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: attention}
    image = torch.zeros(1, 3, FLOPS_SIDE, FLOPS_SIDE).to(next(model.parameters(), torch.empty(0)))
    with torch.no_grad(), evaluating(model), FlopCounterMode(display=False, custom_mapping=on_cpu) as counter:
        model(image)
    return counter.get_total_flops() / 1e9


def _cases(inputs: Path, targets: Path | None) -> Sequence[tuple[Path, Path | None]]:
    if targets:
        return match_all(inputs, targets)
    return [(path, None) for path in ([inputs] if inputs.is_file() else pictures(inputs))]


def _read(path: Path, reference: Path | None) -> tuple[np.ndarray, Any]:
    source = read_picture(path).rgb()
    if reference is None:
        return source, None
    target = read_picture(reference).rgb()
    check_same_size(Pair(path, reference), source, target)
    return source, _eight_bit(target)


def _eight_bit(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype == np.uint8 else from_float(to_float(pixels), np.uint8)


def _label(model: Backbone | str | Path) -> str:
    if isinstance(model, Backbone):
        return model.recipe.name if model.recipe else type(model).__name__
    return str(model)


def _mean(name: str, metric: Metric, scores: Scores, folders: list[str]) -> float:
    return metric.of_folders(*folders) if metric.of_folders else fmean(each[name] for each in scores.images.values())
