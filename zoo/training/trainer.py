"""The networks and optimisers of a run, and one step of it."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import gather_object
from torch import nn

from zoo.errors import ZooError, unknown
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.procedure import Objective, Tensors
from zoo.models.building import assemble, build
from zoo.models.folder import load_weights
from zoo.recipes.schema import Recipe, Train
from zoo.training.schedule import learning_rate
from zoo.training.soap import SOAP

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "adamw": partial(torch.optim.AdamW, fused=True),
    "soap": SOAP,
}


class NotFinite(ZooError):
    """A loss or gradient was infinite or not a number. The weights were left as they were."""


def make_accelerator(train: Train) -> Accelerator:
    precision = train.precision
    if precision == "auto":
        native_bf16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bf16" if native_bf16 else "fp16" if torch.cuda.is_available() else "fp32"
    return Accelerator(
        mixed_precision="no" if precision == "fp32" else precision,
        cpu=not torch.cuda.is_available(),
        # A mixed recipe may hold a Prior whose maps no loss reads.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


class Trainer:
    def __init__(self, recipe: Recipe, accelerator: Accelerator) -> None:
        self.settings = train = recipe.train
        self.accelerator = accelerator
        torch.manual_seed(train.seed)
        self.model = assemble(recipe)
        self.earlier_compute = ""
        if train.init:
            start = build(train.init)
            load_weights(self.model, start.state_dict())
            self.earlier_compute = (start.recipe and start.recipe.results.compute) or "Weights from elsewhere."
        self.average: Backbone = deepcopy(self.model).requires_grad_(False).to(accelerator.device)
        objective = Objective(recipe.losses, accelerator.device)
        self.procedure = train.procedure.build(model=self.model, objective=objective, twin=lambda: assemble(recipe))
        self.phases = nn.ModuleDict(self.procedure.phases()).train().to(accelerator.device)
        self.prepared: dict[str, tuple[Any, Any]] = {}
        for name, phase in self.phases.items():
            self.prepared[name] = accelerator.prepare(phase, self._optimiser(phase))
        self._tracked = list(self.average.state_dict().values()), list(self.model.state_dict().values())

    def step(self, batches: Sequence[Tensors], number: int, progress: float) -> dict[str, float]:
        """Update each phase once from the accumulated batches, and return the loss terms."""
        accelerator, losses = self.accelerator, dict[str, float]()
        batches = [{name: each.to(accelerator.device) for name, each in batch.items()} for batch in batches]
        for phase, optimiser in self.prepared.values():
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(self.settings, group["peak"], progress)
            optimiser.zero_grad()
            totals: Tensors = {}
            for index, batch in enumerate(batches):
                with accelerator.no_sync(phase) if index < len(batches) - 1 else nullcontext():
                    terms, handed = phase(batch)
                    accelerator.backward(sum(terms.values()) / len(batches))
                batch.update({name: each.detach() for name, each in handed.items()})
                totals = {name: totals.get(name, 0) + each.detach() / len(batches) for name, each in terms.items()}
            norm = accelerator.clip_grad_norm_(phase.parameters(), self.settings.clip or math.inf)
            means = accelerator.reduce(torch.stack(list(totals.values())), "mean").tolist()
            losses |= dict(zip(totals, means, strict=True))
            if broken := [name for name, value in losses.items() if not math.isfinite(value)]:
                raise NotFinite(f"the loss {broken[0]!r} is not finite at step {number + 1}")
            if not accelerator.scaler and not math.isfinite(norm):  # a scaler skips such a step itself
                raise NotFinite(f"the gradient is not finite at step {number + 1}")
            optimiser.step()
        self._update_average(min(self.settings.ema, (number + 1) / (number + 10)))
        return losses

    def state(self) -> Tensors:
        """Everything that a resumed run needs. Every process must call it."""
        state = _prefixed("phases", self.phases.state_dict()) | _prefixed("average", self.average.state_dict())
        for name, (_, optimiser) in self.prepared.items():
            for index, moments in optimiser.state_dict()["state"].items():
                state |= _prefixed(f"optimiser.{name}.{index}", moments)
        memory = {name: each.cpu() for name, each in self.procedure.memory().items()}
        for rank, each in enumerate(gather_object([memory])):
            state |= _prefixed(f"memory.{rank}", each)
        if scaler := self.accelerator.scaler:
            state |= _prefixed("scaler", {key: torch.tensor(each) for key, each in scaler.state_dict().items()})
        return state

    def restore(self, state: Tensors) -> None:
        load_weights(self.phases, _under("phases", state))
        load_weights(self.average, _under("average", state))
        for name, (_, optimiser) in self.prepared.items():
            moments: dict[int, Tensors] = {}
            parameters = [each for group in optimiser.param_groups for each in group["params"]]
            for key, tensor in _under(f"optimiser.{name}", state).items():
                index, _, kind = key.partition(".")
                if kind.startswith("exp_avg"):  # the fused optimiser needs a moment laid out as its parameter is
                    tensor = torch.empty_like(parameters[int(index)]).copy_(tensor)
                moments.setdefault(int(index), {})[kind] = tensor
            optimiser.load_state_dict({"state": moments, "param_groups": optimiser.state_dict()["param_groups"]})
        memory = _under(f"memory.{self.accelerator.process_index}", state)
        self.procedure.recall({name: each.to(self.accelerator.device) for name, each in memory.items()})
        if self.accelerator.scaler and (scaler := _under("scaler", state)):
            self.accelerator.scaler.load_state_dict({key: each.item() for key, each in scaler.items()})

    def _optimiser(self, phase: nn.Module) -> torch.optim.Optimizer:
        train = self.settings
        parts = dict(self.model.named_modules())
        peaks: dict[nn.Parameter, float] = {}
        for part, rate in train.rates.items():
            if part not in parts:
                raise unknown("part of the model in train.rates:", part, parts)
            peaks |= dict.fromkeys(parts[part].parameters(), rate)
        groups: dict[float, list[nn.Parameter]] = {}
        for parameter in phase.parameters():
            groups.setdefault(peaks.get(parameter, train.lr), []).append(parameter)
        return OPTIMISERS[train.optimizer](
            [{"params": parameters, "peak": peak} for peak, parameters in groups.items()],
            betas=train.betas,
            weight_decay=train.weight_decay,
        )

    @torch.no_grad()
    def _update_average(self, decay: float) -> None:
        for average, current in zip(*self._tracked, strict=True):
            if average.is_floating_point():
                average.lerp_(current, 1 - decay)
            else:
                average.copy_(current)


def _prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": each for name, each in tensors.items()}


def _under(prefix: str, tensors: Tensors) -> Tensors:
    return {name[len(prefix) + 1 :]: each for name, each in tensors.items() if name.startswith(f"{prefix}.")}
