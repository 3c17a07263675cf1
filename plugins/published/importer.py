"""Any checkpoint of a same-size restorer that spandrel knows."""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

from torch import Tensor

from zoo import Importer, ZooError, register

from .network import check_restorer

log = logging.getLogger("zoo")

TASKS = {"RetinexFormer": "lowlight", "HVICIDNet": "lowlight", "MixDehazeNet": "dehaze"}
# A start for fine-tuning, not any paper's protocol.
TRAINING = {
    "data": {"type": "PairedFolders"},
    "augment": {"crop": 128},
    "losses": {"l1": {"type": "L1"}},
    "train": {"steps": 2000, "batch": 4, "lr": 5e-5, "warmup": 0.05, "clip": 1},
}


@register()
class SpandrelImporter(Importer):
    layouts = "the restorers that spandrel knows"

    def recognises(self, tensors: Mapping[str, Tensor]) -> bool:
        from spandrel import MAIN_REGISTRY

        return any(support.detect(dict(tensors)) for support in MAIN_REGISTRY)

    def convert(self, tensors: Mapping[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        from spandrel import MAIN_REGISTRY

        try:
            with warnings.catch_warnings(action="ignore"):
                descriptor = MAIN_REGISTRY.load(dict(tensors))
        except Exception as error:  # a changed architecture fails anywhere in its loader
            reason = " ".join(str(error).split())
            raise ZooError(f"spandrel cannot load this variant: {type(error).__name__}: {reason:.200}") from error
        check_restorer(descriptor)
        architecture, network = descriptor.architecture, descriptor.model
        if architecture.id == "MixDehazeNet":
            log.info("MixDehazeNet's authors give it [-1, 1], and spandrel [0, 1]; for theirs, add model.centred=true")
        settings: Any = network.hyperparameters
        model = {
            "type": "Published",
            "architecture": architecture.id,
            "network": type(network).__name__,
            "settings": {name: _as_lists(value) for name, value in settings.items() if _is_data(value)},
        }
        recipe = {
            "summary": f"{architecture.name}, imported through spandrel",
            "task": TASKS.get(architecture.id, "restore"),
            "model": model,
        }
        return recipe | TRAINING, {f"network.{name}": tensor for name, tensor in network.state_dict().items()}


def _is_data(value: object) -> bool:
    """The rest are classes, such as `nn.LayerNorm`, which spandrel leaves at their defaults."""
    if isinstance(value, list | tuple):
        return all(map(_is_data, value))
    return isinstance(value, str | int | float | None)


def _as_lists(value: object) -> object:
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value
