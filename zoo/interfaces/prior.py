"""The Prior interface: a step on features that may read and make named maps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from zoo.errors import ZooError
from zoo.interfaces.slots import Slot
from zoo.registry import Component

Context = Mapping[str, Tensor]
Maps = dict[str, Tensor]


class Prior(Component, nn.Module, ABC):
    """Features [B,C,H,W] and a context, to features of the same shape and the maps that it made.

    The constructor is given `channels`. `needs` names the maps that it reads from the context, and
    `provides` those that it makes. Maps are [B,c,h,w] at any size; `image` is always in the context,
    and so is `explaining` when the maps are wanted for a figure. It `relays` the maps of the Priors inside it,
    unless it says otherwise.
    """

    given = ("channels",)
    needs: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    relays: bool = True

    @abstractmethod
    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]: ...

    @property
    def empty(self) -> bool:
        """Whether it stands for a slot that the recipe left as `[]`."""
        return isinstance(self, Chain) and not self.steps


class Chain(Prior):
    """Priors in turn, each seeing the maps of those before it. In a recipe it is a list."""

    def __init__(self, priors: Iterable[Prior] = ()) -> None:
        super().__init__()
        self.steps = nn.ModuleList(priors)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        maps: Maps = {}
        for step in self.steps:
            features, made = step(features, {**context, **maps})
            maps.update(made)
        return features, maps


class ChainSlot(Slot[Prior]):
    """Several Priors in one slot; with none, the slot does nothing."""

    def __init__(self, priors: Sequence[Slot[Prior]] = ()) -> None:
        super().__init__(Chain, priors=priors)

    def build(self, **offered: object) -> Prior:
        return Chain(slot.build(**offered) for slot in self.arguments["priors"])


def add_gate(prior: Prior) -> None:
    """Scale the change that a Prior makes by a learned number, which starts at 0 (Bachlechner et al., 2021)."""
    prior.residual_scale = nn.Parameter(torch.zeros(()))
    prior.register_forward_hook(_gated)


def _gated(prior: Any, given: tuple[Any, ...], result: tuple[Tensor, Maps]) -> tuple[Tensor, Maps]:
    return given[0] + prior.residual_scale * (result[0] - given[0]), result[1]


def check_needs(model: nn.Module, supplies: Iterable[str]) -> None:
    """Fail unless each Prior's needs are among a Backbone's `supplies`, or provided by a Prior assigned before it."""

    def made_in(module: nn.Module, path: str, context: set[str]) -> set[str]:
        """The maps that a module hands on."""
        if isinstance(module, Prior) and (unmet := [need for need in module.needs if need not in context]):
            providers = [name for name, prior in Prior.registry.module_dict.items() if unmet[0] in prior.provides]
            mend = f"; list one of {', '.join(sorted(providers))} before it" if providers else ""
            raise ZooError(
                f"{type(module).__name__} (at {path}) needs {', '.join(map(repr, unmet))}, "
                f"which nothing before it in {type(model).__name__} provides{mend}"
            )
        made = set(module.provides if isinstance(module, Prior) else ())
        inner: set[str] = set()
        for name, child in module.named_children():
            inner |= made_in(child, f"{path}.{name}", context | inner)
        return made if isinstance(module, Prior) and not module.relays else made | inner

    made: set[str] = set()
    for name, part in model.named_children():
        if name != "head":
            made |= made_in(part, name, {"image", *supplies} | made)
    # The head runs last, and outside `predict`, which is where the supplies are.
    made_in(model.get_submodule("head"), "head", {"image"} | made)
