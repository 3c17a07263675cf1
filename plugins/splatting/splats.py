"""Gaussians in training: their parameters, Adam's moments, and the scores by which they multiply."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Camera, Densifier, Gaussians, Tensors

from .adam import sparse_adam

# Each learning rate at the start, and the share of it that is left at the end. The means' is per unit of depth.
RATES = {
    "means": (6e-4, 0.02),
    "quaternions": (4e-3, 0.3),
    "log_scales": (1.5e-2, 0.3),
    "opacity_logits": (5e-2, 0.3),
    "sh_coefficients": (1.5e-2, 0.1),
}
VIEW_DEPENDENT_RATE = 1e-3, 0.3  # of the SH coefficients past the first
FAINT = 0.02
FADING = 0.004  # of every opacity's logit, a step
LARGEST = 0.3  # per unit of depth; a larger Gaussian veils the cameras beside it
MOMENTS = ("exp_avg", "exp_avg_sq")
SCORES = ("gradient_accumulator", "gradient_count")


class Splats:
    """`state` holds a row for each Gaussian of every parameter, of Adam's moments, and of the running scores."""

    def __init__(self, state: Tensors, depth: float) -> None:
        self.depth = depth
        self._adopt(state)

    @staticmethod
    def first_state(gaussians: Gaussians) -> Tensors:
        state = _parameters(gaussians)
        state |= {f"{name}.{moment}": torch.zeros_like(state[name]) for name in RATES for moment in MOMENTS}
        return state | {name: torch.zeros_like(gaussians.opacities) for name in SCORES}

    def _adopt(self, state: Tensors) -> None:
        self.state = {name: rows.detach().contiguous().requires_grad_(name in RATES) for name, rows in state.items()}

    def __len__(self) -> int:
        return len(self.state["means"])

    def gaussians(self) -> Gaussians:
        means, quaternions, log_scales, opacity_logits, sh_coefficients = (self.state[name] for name in RATES)
        return Gaussians(means, quaternions, log_scales.exp(), opacity_logits.sigmoid(), sh_coefficients)

    def raise_degree(self, degree: int) -> None:
        """Add the SH coefficients that are missing, as zeros."""
        if missing := max((degree + 1) ** 2 - self.state["sh_coefficients"].shape[1], 0):
            names = [name for name in self.state if name.startswith("sh_coefficients")]
            self._adopt(self.state | {name: F.pad(self.state[name], (0, 0, 0, missing)) for name in names})

    @torch.no_grad()
    def accumulate(self, camera: Camera) -> None:
        """Add a view's gradient of each mean to its score; times the depth, it is about that in the picture."""
        means = self.state["means"]
        assert means.grad is not None
        axis = camera.world_to_camera[2].to(means.device)
        gradient = means.grad.norm(dim=1) * (means @ axis[:3] + axis[3]).abs()
        self.state["gradient_accumulator"] += gradient
        self.state["gradient_count"] += gradient > 0

    @torch.no_grad()
    def update(self, progress: float) -> None:
        """Step along the gradients, and clear them."""
        seen = self.state["sh_coefficients"].grad[:, 0].any(1)  # type: ignore[index]
        seen |= self.state["opacity_logits"].grad != 0
        for name, (rate, end) in RATES.items():
            values = self.state[name]
            rates = torch.full([values[0].numel()], rate * end**progress * (self.depth if name == "means" else 1))
            if name == "sh_coefficients":
                rates[3:] = VIEW_DEPENDENT_RATE[0] * VIEW_DEPENDENT_RATE[1] ** progress
            tensors = values, values.grad, *(self.state[f"{name}.{moment}"] for moment in MOMENTS)
            rows, gradient, exp_avg, exp_avg_sq = (tensor.reshape(len(self), -1) for tensor in tensors)  # type: ignore[union-attr]
            sparse_adam(rows, gradient, (exp_avg, exp_avg_sq), rates, seen)
            values.grad = None
        self.state["log_scales"].clamp_(max=math.log(LARGEST * self.depth))

    @torch.no_grad()
    def fade(self) -> None:
        """So that a Gaussian which no view needs, as in fog or behind a wall, comes to be pruned."""
        self.state["opacity_logits"] -= FADING

    @torch.no_grad()
    def prune(self, unwanted: Tensor) -> None:
        """Drop the faint and the `unwanted` [N], unless that would leave none."""
        kept = ((self.state["opacity_logits"].sigmoid() > FAINT) & ~unwanted).nonzero()[:, 0]
        if len(kept):
            self._adopt({name: rows.index_select(0, kept) for name, rows in self.state.items()})

    @torch.no_grad()
    def densify(self, densifier: Densifier, total: int) -> None:
        """Grow towards `total` Gaussians. A new one takes the moments of its source, and the scores start afresh."""
        scores = self.state["gradient_accumulator"] / self.state["gradient_count"].clamp(min=1).sqrt()
        count = min(max(total - len(self), 0), int((scores > 0).sum()) // 2)
        grown, sources = densifier.densify(self.gaussians(), scores, count)
        moments = {name: rows.index_select(0, sources) for name, rows in self.state.items() if name.endswith(MOMENTS)}
        self._adopt(_parameters(grown) | moments | {name: torch.zeros_like(grown.opacities) for name in SCORES})


def _parameters(gaussians: Gaussians) -> Tensors:
    means, quaternions, scales, opacities, harmonics = gaussians
    values = means.clone(), quaternions.clone(), scales.log(), opacities.logit(1e-6), harmonics.clone()
    return dict(zip(RATES, values, strict=True))


def from_format_1(state: Tensors) -> Tensors:
    """Format 1 had other names, and held the first SH coefficient apart from the rest."""
    if "shine" not in state:
        return state
    upgraded = {"gradient_accumulator": state["pull"], "gradient_count": state["sightings"]}
    for suffix in ("", *(f".{moment}" for moment in MOMENTS)):
        upgraded |= {name + suffix: state[name + suffix] for name in ("means", "quaternions", "log_scales")}
        upgraded[f"opacity_logits{suffix}"] = state[f"logits{suffix}"]
        upgraded[f"sh_coefficients{suffix}"] = torch.cat([state[f"colours{suffix}"], state[f"shine{suffix}"]], 1)
    return upgraded
