"""The Procedure interface, and training on pairs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor, nn

from zoo.errors import ZooError, unknown
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.loss import Loss
from zoo.interfaces.slots import Weighted
from zoo.registry import Component, register

Tensors = dict[str, Tensor]
CONTEXT = ("thumbnail", "window")


class Objective:
    """A recipe's weighted losses. Not a module, so that a loss's frozen network is never saved."""

    def __init__(self, losses: Mapping[str, Weighted[Loss]], device: torch.device | str) -> None:
        used = {name: slot for name, slot in losses.items() if slot.weight}
        if not used:
            raise ZooError("the recipe has no losses to train with")
        self.terms = {name: (slot.weight, slot.build().eval().to(device)) for name, slot in used.items()}

    def __call__(self, tensors: Mapping[str, Tensor]) -> Tensors:
        try:
            return {name: weight * loss(tensors) for name, (weight, loss) in self.terms.items()}
        except KeyError as error:
            raise unknown("tensor in a loss:", error.args[0], tensors) from None


class Procedure(Component, ABC):
    """How a step trains a model: as phases that run in order, each with an optimizer of its own.

    A phase is a module holding the parameters that it trains. It takes the batch, with what earlier
    phases have handed on, and returns its named loss terms and the tensors that it hands on.
    """

    given = ("model", "objective", "twin")

    @abstractmethod
    def phases(self) -> dict[str, nn.Module]: ...


@runtime_checkable
class Stateful(Protocol):
    """A Procedure with these has what it carries from step to step checkpointed, for each process."""

    def state_dict(self) -> Tensors: ...

    def load_state_dict(self, state: Tensors) -> None: ...


@register()
class Paired(Procedure):
    """The losses compare the model's `output` for `input` with `target`."""

    def __init__(self, model: Backbone, objective: Objective) -> None:
        self.phase = _PairedPhase(model, objective)

    def phases(self) -> dict[str, nn.Module]:
        return {"model": self.phase}


class _PairedPhase(nn.Module):
    def __init__(self, model: Backbone, objective: Objective) -> None:
        super().__init__()
        self.model = model
        self.objective = objective

    def forward(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        output, maps = self.model.run(batch["input"], {key: batch[key] for key in CONTEXT if key in batch})
        return self.objective(batch | maps | {"output": output}), {}
