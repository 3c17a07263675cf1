"""The Prior interface: a step on features that may read and make named maps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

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
    and so is `explaining` when the maps are wanted for a figure.
    """

    given = ("channels",)
    needs: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()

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


def check_needs(model: nn.Module, supplied: Iterable[str]) -> None:
    """Fail unless each Prior's needs are supplied, or provided by a Prior assigned before it."""
    available = set(supplied)
    for path, prior in model.named_modules():
        if isinstance(prior, Prior):
            if unmet := [need for need in prior.needs if need not in available]:
                providers = [n for n, each in Prior.registry.module_dict.items() if unmet[0] in each.provides]
                mend = f"; list one of {', '.join(sorted(providers))} before it" if providers else ""
                raise ZooError(
                    f"{type(prior).__name__} (at {path}) needs {', '.join(map(repr, unmet))}, "
                    f"which nothing before it in {type(model).__name__} provides{mend}"
                )
            available.update(prior.provides)
