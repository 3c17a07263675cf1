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

from zoo.errors import unknown
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.procedure import Objective, Stateful, Tensors
from zoo.models.building import assemble, build
from zoo.models.folder import load_weights
from zoo.models.lineage import Parent
from zoo.recipes.schema import Recipe
from zoo.training.schedule import learning_rate
from zoo.training.soap import SOAP
from zoo.training.warm_start import Crossfade, warm_start

OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "adamw": partial(torch.optim.AdamW, fused=True),
    "soap": SOAP,
}
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
GRADIENT = "the gradient"  # its norm, among a step's losses


def make_accelerator() -> Accelerator:
    """Without its mixed precision, which is global, and so could not differ between the runs of one process."""
    # A mixed recipe may hold a Prior whose maps no loss reads.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(mixed_precision="no", cpu=not torch.cuda.is_available(), kwargs_handlers=[unused])


def autocast_dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision != "auto":
        return DTYPES[precision]
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    native = any(present for name, present in torch.cpu.get_capabilities().items() if name.endswith("_bf16"))
    return torch.bfloat16 if native else torch.float32


class Trainer:
    def __init__(self, recipe: Recipe, accelerator: Accelerator) -> None:
        self.settings = train = recipe.train
        self.accelerator, device = accelerator, accelerator.device
        self.dtype = autocast_dtype(train.precision, device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.dtype == torch.float16)
        start = build(train.init) if train.init else None
        self.parent = Parent.of(start, train.init) if start else None
        torch.manual_seed(train.seed)
        self.model = assemble(recipe)
        replaced = warm_start(self.model, start) if start else {}
        self.ema: Backbone = deepcopy(self.model).requires_grad_(False).to(device)
        self.crossfade = Crossfade(self.model, replaced, device)
        objective = Objective(recipe.losses, device)
        self.procedure = train.procedure.build(model=self.model, objective=objective, twin=lambda: assemble(recipe))
        self.phases = nn.ModuleDict(self.procedure.phases()).train().to(device)
        self.optimizers = {name: self._optimizer(phase) for name, phase in self.phases.items()}
        if train.compile:
            for phase in self.phases.values():
                phase.compile(dynamic=False)
        self.prepared = {name: accelerator.prepare(phase) for name, phase in self.phases.items()}
        self._tracked = list(self.ema.state_dict().values()), list(self.model.state_dict().values())

    def step(self, batches: Sequence[Tensors], number: int, progress: float) -> Tensors:
        """Update each phase once from the accumulated batches. The loss terms stay unread, so a GPU need not wait."""
        device, losses = self.accelerator.device, dict[str, torch.Tensor]()
        batches = [{name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()} for batch in batches]
        self.crossfade.advance(progress)
        for name, optimizer in self.optimizers.items():
            for group in optimizer.param_groups:
                group["lr"] = learning_rate(self.settings, group["peak"], progress)
            optimizer.zero_grad()
            losses |= self._backward(self.prepared[name], batches)
            self.scaler.unscale_(optimizer)
            norm = nn.utils.clip_grad_norm_(self.phases[name].parameters(), self.settings.clip or math.inf)
            if not self.scaler.is_enabled():  # a scaler skips a step that overflows, and that is no fault
                losses[GRADIENT] = losses.get(GRADIENT, 0) + norm
            self.scaler.step(optimizer)
        self.scaler.update()
        self._update_ema(min(self.settings.ema, (number + 1) / (number + 10)))
        return losses

    def _backward(self, phase: nn.Module, batches: Sequence[Tensors]) -> Tensors:
        """Accumulate the gradients, add what the phase hands on to each batch, and return its mean loss terms."""
        means: Tensors = {}
        for index, batch in enumerate(batches):
            with self.accelerator.no_sync(phase) if index < len(batches) - 1 else nullcontext():
                with torch.autocast(self.accelerator.device.type, self.dtype, self.dtype != torch.float32):
                    terms, handed = phase(batch)
                self.scaler.scale(
                    torch.stack([term.float() for term in terms.values()]).sum() / len(batches)
                ).backward()
            batch.update({name: tensor.detach() for name, tensor in handed.items()})
            means = {name: means.get(name, 0) + term.detach().float() / len(batches) for name, term in terms.items()}
        return means

    def state_dict(self) -> Tensors:
        """Everything that a resumed run needs. Every process must call it."""
        state = _prefixed("phases", self.phases.state_dict()) | _prefixed("ema", self.ema.state_dict())
        for name, optimizer in self.optimizers.items():
            for index, moments in optimizer.state_dict()["state"].items():
                state |= _prefixed(f"optimizer.{name}.{index}", moments)
        own = self.procedure.state_dict() if isinstance(self.procedure, Stateful) else {}
        for rank, carried in enumerate(gather_object([{name: tensor.cpu() for name, tensor in own.items()}])):
            state |= _prefixed(f"procedure.{rank}", carried)
        return state | {f"scaler.{key}": torch.tensor(value) for key, value in self.scaler.state_dict().items()}

    def load_state_dict(self, state: Tensors) -> None:
        load_weights(self.phases, _under("phases", state))
        load_weights(self.ema, _under("ema", state))
        for name, optimizer in self.optimizers.items():
            moments: dict[int, Tensors] = {}
            parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
            for key, tensor in _under(f"optimizer.{name}", state).items():
                index, _, kind = key.partition(".")
                if kind.startswith("exp_avg"):  # the fused optimizer needs a moment laid out as its parameter is
                    tensor = torch.empty_like(parameters[int(index)]).copy_(tensor)
                moments.setdefault(int(index), {})[kind] = tensor
            optimizer.load_state_dict({"state": moments, "param_groups": optimizer.state_dict()["param_groups"]})
        carried = _under(f"procedure.{self.accelerator.process_index}", state)
        if carried and isinstance(self.procedure, Stateful):
            self.procedure.load_state_dict(
                {name: tensor.to(self.accelerator.device) for name, tensor in carried.items()}
            )
        if scaler := _under("scaler", state):
            self.scaler.load_state_dict({key: value.item() for key, value in scaler.items()})

    def _optimizer(self, phase: nn.Module) -> Any:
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
        return OPTIMIZERS[train.optimizer](
            [{"params": parameters, "peak": peak} for peak, parameters in groups.items()],
            betas=train.betas,
            weight_decay=train.weight_decay,
        )

    @torch.no_grad()
    def _update_ema(self, decay: float) -> None:
        for averaged, current in zip(*self._tracked, strict=True):
            if averaged.is_floating_point():
                averaged.lerp_(current, 1 - decay)
            else:
                averaged.copy_(current)


def _prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def _under(prefix: str, tensors: Tensors) -> Tensors:
    return {name[len(prefix) + 1 :]: tensor for name, tensor in tensors.items() if name.startswith(f"{prefix}.")}
