"""One of spandrel's architectures as a Backbone."""

import warnings
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Backbone, Context, Maps, Tiling, ZooError, register, unknown

# The buffers of a windowed attention grow with the fourth power of its window, and no limit on parameters sees them.
LARGEST = {"win": 32, "size": 512, "": 4096}


@register()
class Published(Backbone):
    """It computes what spandrel's descriptor does, and can be trained as well. A grey network takes each channel alone.

    architecture, network: spandrel's id for it, and the class there that `settings` are the arguments of.
    centred: give it [-1, 1], as MixDehazeNet's authors do and spandrel does not.
    """

    tiling = Tiling(size=640, whole=1024)

    def __init__(self, architecture: str, network: str, settings: dict[str, Any], centred: bool = False) -> None:
        super().__init__()
        descriptor = _described(architecture, network, settings)
        check_restorer(descriptor)
        self.network: nn.Module = descriptor.model
        # Calling the descriptor itself would switch off gradients and training mode.
        self.call = descriptor._call_fn
        self.sizes, self.channels, self.centred = descriptor.size_requirements, descriptor.input_channels, centred

    def predict(self, image: Tensor, context: Context) -> tuple[Tensor, Maps]:
        height, width = image.shape[2:]
        right, bottom = self.sizes.get_padding(width, height)
        across, down = min(right, width - 1), min(bottom, height - 1)  # a reflection must be shorter than its side
        padded = F.pad(
            F.pad(image, (0, across, 0, down), "reflect"), (0, right - across, 0, bottom - down), "replicate"
        )
        # A copy in the usual order, since some networks scale their input in place and others take views of it.
        planes = padded.clone(memory_format=torch.contiguous_format).view(-1, self.channels, *padded.shape[2:])
        output = self.call(self.network, planes * 2 - 1 if self.centred else planes)
        return output.reshape(-1, 3, *output.shape[2:])[..., :height, :width], {}


def check_restorer(descriptor: Any) -> None:
    name, channels = descriptor.architecture.name, (descriptor.input_channels, descriptor.output_channels)
    if descriptor.purpose != "Restoration":
        work = f"enlarges {descriptor.scale} times" if descriptor.scale > 1 else f"is for {descriptor.purpose}"
        raise ZooError(f"this {name} {work}; the zoo takes models that restore a photo at its own size")
    if channels not in ((3, 3), (1, 1)):
        raise ZooError(f"this {name} maps {channels[0]} channels to {channels[1]}; the zoo takes RGB or grey models")


def _described(architecture: str, network: str, settings: dict[str, Any]) -> Any:
    """Spandrel describes a model only from its tensors, so the settings first make tensors of the right shapes."""
    from spandrel import MAIN_REGISTRY

    if architecture not in MAIN_REGISTRY:
        raise unknown("architecture", architecture, [support.architecture.id for support in MAIN_REGISTRY])
    loader = MAIN_REGISTRY[architecture].architecture
    exported = vars(import_module(type(loader).__module__)).values()
    networks = {kind.__name__: kind for kind in exported if isinstance(kind, type) and issubclass(kind, nn.Module)}
    if network not in networks:
        raise unknown(f"network of {architecture}:", network, networks)
    for name, value in settings.items():
        _check_size(name, value)
    try:
        with warnings.catch_warnings(action="ignore"):  # of how they call torch, which a user cannot mend
            return loader.load(networks[network](**settings).state_dict())
    except ZooError:
        raise
    except Exception as error:  # each architecture has checks of its own, or none
        reason = str(error).strip().partition("\n")[0]
        raise ZooError(f"model.settings make no {architecture}: {type(error).__name__}: {reason:.200}") from error


def _check_size(name: str, value: object) -> None:
    most = next(most for word, most in LARGEST.items() if word in name)
    if isinstance(value, list):
        for item in value:
            _check_size(name, item)
    elif isinstance(value, int | float) and not abs(value) <= most:
        raise ZooError(f"model.settings.{name} is at most {most}, not {value}")
