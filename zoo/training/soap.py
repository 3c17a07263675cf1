"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each layer's gradients.

A step costs a little more than Adam's and goes much further, which is what lets a CPU train a model.
"""

from collections.abc import Iterable
from math import prod
from typing import Any

import torch
from torch import Tensor

REFRESH = 20  # steps between updates of the eigenbases
MAX_MERGED = 160  # inputs and kernel positions share one axis up to this length
MAX_AXIS = 512  # a longer axis is not rotated


class SOAP(torch.optim.Optimizer):
    def __init__(self, params: Iterable[Any], betas: tuple[float, float], weight_decay: float, lr: float = 1e-3):
        super().__init__(params, {"lr": lr, "betas": betas, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._update(parameter, parameter.grad.reshape(_axes(parameter.shape)), group)

    def _update(self, parameter: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state, (first, second) = self.state[parameter], group["betas"]
        rotated = [axis for axis, size in enumerate(gradient.shape) if gradient.ndim > 1 and 1 < size <= MAX_AXIS]
        if not state:
            state.update(step=torch.zeros(()), mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
            for axis in rotated:
                state[f"basis{axis}"] = torch.eye(gradient.shape[axis]).to(gradient)
                state[f"gram{axis}"] = torch.zeros_like(state[f"basis{axis}"])
        step = int(state["step"].add_(1))
        bases = [state.get(f"basis{axis}") for axis in range(gradient.ndim)]
        state["mean"].lerp_(gradient, 1 - first)
        state["square"].lerp_(_rotate(gradient, bases).square(), 1 - second)
        direction = _rotate(state["mean"], bases) / state["square"].sqrt().add_(1e-9)
        direction = _rotate(direction, [None if basis is None else basis.T for basis in bases])
        if rotated:
            parameter.mul_(1 - group["lr"] * group["weight_decay"])
        size = group["lr"] * (1 - second**step) ** 0.5 / (1 - first**step)
        parameter.add_(direction.reshape(parameter.shape), alpha=-size)
        for axis in rotated:
            rows = gradient.movedim(axis, 0).flatten(1)
            state[f"gram{axis}"].addmm_(rows, rows.T, beta=second, alpha=1 - second)
            if step % REFRESH == 0 or step < REFRESH:
                _refresh(state, axis)


def _axes(shape: torch.Size) -> tuple[int, ...]:
    if len(shape) < 2:
        return (prod(shape),)
    merged = prod(shape[1:])
    return (shape[0], merged) if merged <= MAX_MERGED else (shape[0], shape[1], merged // shape[1])


def _rotate(tensor: Tensor, bases: list[Tensor | None]) -> Tensor:
    """Multiply along each axis by its basis. Each turn moves an axis to the back, so all end in order."""
    if len(bases) == 1:
        return tensor
    shape = tensor.shape
    for size, basis in zip(shape, bases, strict=True):
        tensor = tensor.reshape(size, -1).T
        tensor = tensor if basis is None else tensor @ basis
    return tensor.reshape(shape)


def _refresh(state: dict[str, Tensor], axis: int) -> None:
    """One power iteration, with the second moments carried into the new basis."""
    old, gram = state[f"basis{axis}"], state[f"gram{axis}"]
    product = gram @ old / gram.trace().clamp(min=1e-30) + 1e-7 * old  # the second term keeps full rank
    new = torch.linalg.qr(product[:, (old * product).sum(0).argsort(descending=True)]).Q.contiguous()
    carried = state["square"].movedim(axis, -1) @ (old.T @ new).square()
    state[f"basis{axis}"], state["square"] = new, carried.movedim(-1, axis).contiguous()
