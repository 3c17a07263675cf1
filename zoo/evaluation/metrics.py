"""Metrics by name: the zoo's own, and pyiqa's."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from zoo.errors import ZooError, unknown
from zoo.evaluation import statistics
from zoo.ops.fidelity import SSIM_WINDOW, psnr, ssim

STRIP_PIXELS, STRIP_ROWS = 2**16, 48  # a strip that fits the cache is filtered nearly twice as fast
POPULAR = ("lpips-vgg", "niqe", "musiq", "maniqa", "fid")
OF_TWO_FOLDERS = ("fid", "sfid", "fid_dinov2")


class Case(NamedTuple):
    """8-bit RGB pictures [H,W,3]."""

    source: np.ndarray
    output: np.ndarray
    target: Any


@dataclass(frozen=True)
class Metric:
    """`of_case` scores one picture. A metric of whole sets has `of_folders`, of the outputs and the references."""

    needs_target: bool
    of_case: Callable[[Case], float] | None = None
    of_folders: Callable[[str, str], float] | None = None


def _tensor(pixels: np.ndarray) -> torch.Tensor:
    return torch.tensor(pixels).permute(2, 0, 1)[None] / 255


def _in_strips(score: Callable[..., torch.Tensor], case: Case, overlap: int) -> tuple[list[float], list[int]]:
    """A score of each strip, and its number of rows, so that a large photo takes bounded memory."""
    height, width = case.output.shape[:2]
    step, overlap = max(STRIP_PIXELS // width, STRIP_ROWS), min(overlap, height - 1)
    strips = [slice(top, top + step + overlap) for top in range(0, height - overlap, step)]
    scores = [float(score(_tensor(case.output[rows]), _tensor(case.target[rows]))) for rows in strips]
    return scores, [len(case.output[rows]) - overlap for rows in strips]


def _psnr(case: Case) -> float:
    scores, rows = _in_strips(psnr, case, 0)
    return float(-10 * np.log10(np.average(10 ** (np.array(scores) / -10), weights=rows)))


def _ssim(case: Case) -> float:
    scores, rows = _in_strips(ssim, case, SSIM_WINDOW - 1)
    return float(np.average(scores, weights=rows))


OURS = {
    "psnr": Metric(True, _psnr),
    "ssim": Metric(True, _ssim),
    "loe": Metric(False, lambda case: statistics.loe(case.output, case.source)),
    "de": Metric(False, lambda case: statistics.de(case.output)),
    "eme": Metric(False, lambda case: statistics.eme(case.output)),
}


def find_metric(name: str) -> Metric:
    if name in OURS:
        return OURS[name]
    try:
        import pyiqa
    except ImportError as error:
        if name not in POPULAR:
            raise ZooError(f"{unknown('metric', name, [*OURS, *POPULAR])} (pyiqa would add more)") from None
        raise ZooError(f"{name} needs the extra 'metrics' (non-commercial): pip install pyiqa ({error})") from None
    if name not in pyiqa.list_models():
        raise unknown("metric", name, [*OURS, *pyiqa.list_models()])
    metric = _calling(name, lambda: pyiqa.create_metric(name))
    if name == "inception_score":
        return Metric(False, of_folders=lambda outputs, _: _inception_score(metric, outputs))
    if name in OF_TWO_FOLDERS:
        return Metric(True, of_folders=lambda *folders: float(_calling(name, lambda: metric(*folders, verbose=False))))
    paired = metric.metric_mode == "FR"

    def score(case: Case) -> float:
        return float(_calling(name, lambda: metric(_tensor(case.output), *([_tensor(case.target)] if paired else []))))

    return Metric(paired, score)


def _inception_score(metric: Callable[..., Any], outputs: str) -> float:
    return float(_calling("inception_score", lambda: metric(outputs, verbose=False))["inception_score_mean"])


def _calling(name: str, call: Callable[[], Any]) -> Any:
    try:
        with redirect_stdout(io.StringIO()):  # pyiqa prints, and standard output is for results
            return call()
    except OSError as error:
        raise ZooError(f"pyiqa could not download the weights of {name} ({error}); check the network") from error
    except Exception as error:  # each of its metrics has failures of its own
        raise ZooError(f"pyiqa's {name} failed: {type(error).__name__}: {' '.join(str(error).split())}") from error
