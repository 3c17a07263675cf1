"""Starting a model from a parent whose Priors may differ, so that it begins with the parent's output."""

import logging
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from zoo.errors import ZooError, listed
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.prior import Chain, Maps, Prior, add_gate

log = logging.getLogger("zoo")

FADE = 0.3  # the share of a run over which a Prior takes over from the one that it replaces


def warm_start(model: Backbone, parent: Backbone) -> dict[str, Prior]:
    """Load what fits, and return the parent's Priors that were replaced, by their paths in the model.

    A Prior that was added gets a gate that starts closed, which the model's recipe then names.
    """
    if type(model) is not type(parent):
        raise ZooError(f"train.init is a {type(parent).__name__}, and the recipe's model a {type(model).__name__}")
    graft = _Graft()
    graft.module(model, parent, "")
    if graft.gated:
        model.recipe = model.recipe.changed({"gates": [*model.recipe.gates, *graft.gated]})
    if graft.afresh:
        log.info("not in train.init, and so starting afresh: %s", listed(graft.afresh, 12))
    return graft.replaced


class _Graft:
    """Walks a model and its parent side by side."""

    def __init__(self) -> None:
        self.afresh: list[str] = []
        self.gated: list[str] = []
        self.replaced: dict[str, Prior] = {}

    def module(self, new: nn.Module, old: nn.Module, path: str) -> None:
        prefix = f"{path}." if path else ""
        if isinstance(new, Prior) and hasattr(old, "residual_scale") and not hasattr(new, "residual_scale"):
            add_gate(new)
            self.gated.append(path)
        theirs = _own_tensors(old)
        for name, tensor in _own_tensors(new).items():
            if name not in theirs:
                self.afresh.append(prefix + name)
            elif tensor.shape != theirs[name].shape:
                shapes = f"{list(theirs[name].shape)}, and the recipe's is {list(tensor.shape)}"
                raise ZooError(f"train.init's {prefix}{name} is {shapes}; keep its size, or remove train.init")
            else:
                tensor.copy_(theirs[name])
        children = dict(old.named_children())
        for name, child in new.named_children():
            if isinstance(child, Prior) and isinstance(before := children.get(name), Prior):
                self.slot(child, before, prefix + name)
            elif name in children:
                self.module(child, children[name], prefix + name)
            else:
                self.afresh.append(prefix + name)

    def slot(self, new: Prior, old: Prior, path: str) -> None:
        """Each old Prior goes on as the first new one of its type, in order."""
        left, added = [prior for _, prior in _steps(old, path)], []
        for place, prior in _steps(new, path):
            if left and type(left[0]) is type(prior):
                self.module(prior, left.pop(0), place)
            else:
                self.afresh.append(f"{place} ({type(prior).__name__})")
                added.append((place, prior))
        if left:
            self.replaced[path] = old
            self._salvage(added, left)
            return
        for place, prior in added:
            if not hasattr(prior, "residual_scale"):
                add_gate(prior)
                self.gated.append(place)

    def _salvage(self, added: list[tuple[str, Prior]], dropped: list[Prior]) -> None:
        """Those that come after a replaced Prior keep their weights too."""
        for place, prior in added:
            if twin := next((old for old in dropped if type(old) is type(prior)), None):
                dropped.remove(twin)
                self.afresh.remove(f"{place} ({type(prior).__name__})")
                self.module(prior, twin, place)


def _own_tensors(module: nn.Module) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in module.state_dict().items() if "." not in name}


def _steps(prior: nn.Module, path: str) -> list[tuple[str, Any]]:
    if not isinstance(prior, Chain):
        return [(path, prior)]
    return [found for index, step in enumerate(prior.steps) for found in _steps(step, f"{path}.steps.{index}")]


class Crossfade:
    """In training, a replaced Prior runs frozen beside the new one, and hands over to it. It is never saved."""

    def __init__(self, model: Backbone, replaced: dict[str, Prior], device: torch.device) -> None:
        self.share = torch.zeros((), device=device)
        self.hooks = [
            model.get_submodule(path).register_forward_hook(partial(self._blend, old.requires_grad_(False).to(device)))
            for path, old in replaced.items()
        ]

    def advance(self, progress: float) -> None:
        if self.hooks:
            self.share.fill_(progress / FADE)
        while self.hooks and progress >= FADE:
            self.hooks.pop().remove()

    def _blend(self, old: Prior, _: nn.Module, given: Any, result: tuple[Tensor, Maps]) -> tuple[Tensor, Maps]:
        (before, old_maps), (after, maps) = old(*given), result
        shared = [name for name in maps if name in old_maps and maps[name].shape == old_maps[name].shape]
        blended = {name: old_maps[name] + self.share * (maps[name] - old_maps[name]) for name in shared}
        return before + self.share * (after - before), old_maps | maps | blended
