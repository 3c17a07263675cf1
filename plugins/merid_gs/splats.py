"""Gaussians in training: their parameters and optimiser, and how they multiply and are pruned."""

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo import Camera, Gaussians

# Each learning rate at the start, and the share of it that is left at the end. The means' is per unit of depth.
RATES = {
    "means": (6e-4, 0.02),
    "quaternions": (4e-3, 0.3),
    "log_scales": (1.5e-2, 0.3),
    "logits": (5e-2, 0.3),
    "colours": (1.5e-2, 0.1),
    "shine": (1e-3, 0.3),
}
FAINT = 0.02
MOMENTS = ("exp_avg", "exp_avg_sq")


class Splats:
    """`state` holds a row for each Gaussian of every parameter, of Adam's moments, and of the running scores."""

    def __init__(self, state: dict[str, Tensor], depth: float) -> None:
        self.depth = depth
        self._adopt(state)

    @staticmethod
    def start(gaussians: Gaussians, degree: int) -> dict[str, Tensor]:
        means, quaternions, scales, opacities, harmonics = gaussians
        shine = F.pad(harmonics[:, 1:], (0, 0, 0, (degree + 1) ** 2 - harmonics.shape[1]))
        values = means, quaternions, scales.log(), opacities.logit(), harmonics[:, :1], shine
        state = {
            name: each.clone(memory_format=torch.contiguous_format) for name, each in zip(RATES, values, strict=True)
        }
        state |= {f"{name}.{kind}": torch.zeros_like(state[name]) for name in RATES for kind in MOMENTS}
        return state | {name: torch.zeros_like(opacities) for name in ("pull", "sightings")}

    def _adopt(self, state: dict[str, Tensor]) -> None:
        self.state = state
        groups = [{"params": [state[name].requires_grad_()]} for name in RATES]
        self.optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), eps=1e-15, fused=True)
        for name in RATES:
            # Counted as long under way: with these betas, zero moments need no correction, and no count is saved.
            count = torch.tensor(1e6, device=state[name].device)
            self.optimiser.state[state[name]] = {"step": count} | {kind: state[f"{name}.{kind}"] for kind in MOMENTS}

    def __len__(self) -> int:
        return len(self.state["means"])

    def gaussians(self, shiny: bool = True) -> Gaussians:
        means, quaternions, log_scales, logits, colours, shine = (self.state[name] for name in RATES)
        harmonics = torch.cat([colours, shine], 1) if shiny and shine.shape[1] else colours
        return Gaussians(means, quaternions, log_scales.exp(), logits.sigmoid(), harmonics)

    @torch.no_grad()
    def update(self, camera: Camera, progress: float, scoring: bool) -> None:
        """Step along the gradients. With `scoring`, note how hard the view pulled on each Gaussian, in its picture."""
        state = self.state
        if scoring and (gradient := state["means"].grad) is not None:
            axis = camera.world_to_camera[2].to(gradient.device)
            pull = gradient.norm(dim=1) * (state["means"] @ axis[:3] + axis[3]).abs()
            state["pull"] += pull
            state["sightings"] += pull > 0
        for group, (name, (rate, end)) in zip(self.optimiser.param_groups, RATES.items(), strict=True):
            group["lr"] = rate * end**progress * (self.depth if name == "means" else 1)
        self.optimiser.step()
        self.optimiser.zero_grad()

    @torch.no_grad()
    def refine(self, count: int, unwanted: Tensor) -> None:
        """Prune the faint and the `unwanted`, then split the most pulled along their longest axes, up to `count`."""
        old = self.state
        kept = ((old["logits"].sigmoid() > FAINT) & ~unwanted).nonzero()[:, 0]
        if not len(kept):
            return
        score = (old["pull"] / old["sightings"].clamp(min=1).sqrt())[kept]
        parents = score.topk(min(max(count - len(kept), 0), int((score > 0).sum()) // 2)).indices
        state = {name: each[torch.cat([kept, kept[parents]])] for name, each in old.items()}
        children = torch.arange(len(parents), device=kept.device) + len(kept)
        length, longest = state["log_scales"][parents].max(1)
        along = F.one_hot(longest, 3)
        shift = _rotated(along * length.exp()[:, None], state["quaternions"][parents]) * 0.7
        # Each half is shorter, a little thinner and fainter, so that the two look about as the whole did.
        for rows, side in ((parents, 1), (children, -1)):
            state["means"][rows] += side * shift
            state["log_scales"][rows] -= 0.3 * along + 0.1
            state["logits"][rows] = (state["logits"][rows].sigmoid() * 0.7).logit()
        state["pull"].zero_()
        state["sightings"].zero_()
        self._adopt(state)


def _rotated(vectors: Tensor, quaternions: Tensor) -> Tensor:
    w, axis = F.normalize(quaternions).split([1, 3], 1)
    return vectors + 2 * axis.cross(axis.cross(vectors, 1) + w * vectors, 1)
