"""The contract of each interface, as checks for a plugin's own tests: `zoo.testing.check(MyPrior)`."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from zoo import plugins
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.loss import Loss
from zoo.interfaces.prior import Chain, Prior, check_needs
from zoo.interfaces.renderer import Camera, Gaussians, Renderer
from zoo.interfaces.slots import Slot
from zoo.models.folder import load_weights, serialise

SIZES = (32, 32), (19, 45)
CHANNELS = 8


def check(component: type, *, context: Mapping[str, Tensor] | None = None, **arguments: Any) -> None:
    """Raise AssertionError, saying why, unless a Backbone, Prior, Loss or Renderer keeps its contract.

    context: the maps, for a batch of two, that a Loss reads or that no registered Prior provides.
    arguments: for its constructor. A Prior's `channels` is 8 unless given.
    """
    channels = arguments.pop("channels", CHANNELS)
    slot, extra = Slot[Any](component, **arguments), dict(context or {})
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(0)
        if issubclass(component, Backbone):
            _check_backbone(slot)
        elif issubclass(component, Prior):
            _check_prior(slot, channels, extra)
        elif issubclass(component, Loss):
            _check_loss(slot.build(), extra)
        else:
            _expect(issubclass(component, Renderer), "it is no Backbone, Prior, Loss or Renderer")
            _check_renderer(slot.build())


def _expect(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _check_backbone(slot: Slot[Backbone]) -> None:
    model = slot.build().eval()
    check_needs(model, ("image", *model.supplies))
    for size in ((1, 1), *SIZES):
        image = torch.rand(2, 3, *size)
        output, maps = model.run(image)
        _check_output(output, image, maps)
    _check_gradients(model, [output, *maps.values()])
    _check_state(model, slot.build, lambda each, rows: each.run(image[rows])[0])


def _check_prior(slot: Slot[Prior], channels: int, extra: dict[str, Tensor]) -> None:
    prior = slot.build(channels=channels).eval()
    for size in SIZES[:1] if extra else SIZES:  # maps that are given fit one size
        features, context = torch.rand(2, channels, *size, requires_grad=True), {"image": torch.rand(2, 3, *size)}
        needs = {need for each in prior.modules() if isinstance(each, Prior) for need in each.needs} - {"image", *extra}
        with torch.no_grad():
            context |= _providers(needs, channels)(features, context)[1] | extra
        before = features.detach().clone()
        output, maps = prior(features, context)
        _expect(torch.equal(features, before), "it changed its features in place")
        _check_output(output, features, maps)
        _expect(set(prior.provides) <= set(maps), f"it provides {prior.provides}, but made {tuple(maps)}")
    _check_gradients(prior, [output, *maps.values()])
    _expect(features.grad is not None, "no gradient reaches its features")

    def run(each: nn.Module, rows: slice) -> Tensor:
        return each(features[rows], {name: value[rows] for name, value in context.items()})[0]

    _check_state(prior, lambda: slot.build(channels=channels), run)


def _providers(needs: set[str], channels: int) -> Prior:
    """Registered Priors that meet the needs between them."""
    plugins.import_components()
    chain = Chain()
    candidates = [each for each in Prior.registry.module_dict.values() if not each.needs]
    for each in sorted(candidates, key=lambda each: len(each.provides)):
        if needs & set(each.provides):
            chain.steps.append(Slot(each).build(channels=channels))
            needs = needs - set(each.provides)
    _expect(not needs, f"no registered Prior provides {sorted(needs)}; give them as `context`")
    return chain.eval()


def _check_output(output: Tensor, like: Tensor, maps: Mapping[str, Tensor]) -> None:
    _expect(output.shape == like.shape, f"it turned the shape {list(like.shape)} into {list(output.shape)}")
    for name, each in {"its output": output, **maps}.items():
        _expect(each.ndim == 4 and len(each) == len(like), f"{name} is {list(each.shape)}, not [B,c,h,w]")
        _expect(each.isfinite().all(), f"{name} is not finite")


def _check_gradients(module: nn.Module, outputs: Iterable[Tensor]) -> None:
    total = torch.stack([(each * torch.rand_like(each)).sum() for each in outputs]).sum()
    _expect(total.requires_grad, "its output has no gradient")
    total.backward()
    for name, each in module.named_parameters():
        _expect(
            not each.requires_grad or (each.grad is not None and each.grad.isfinite().all()),
            f"{name} gets no finite gradient",
        )


@torch.no_grad()
def _check_state(module: nn.Module, build: Callable[[], nn.Module], run: Callable[[Any, slice], Tensor]) -> None:
    module = deepcopy(module)
    for each in module.parameters():  # so that a part that starts at zero hides nothing
        each.add_(0.02 * torch.randn_like(each))
    fresh, everything = build().eval(), slice(None)
    load_weights(fresh, safetensors.torch.load(serialise(module.state_dict(), {"format": "pt"})))
    expected = run(module, everything)

    def same(a: Tensor, b: Tensor) -> bool:
        return torch.allclose(a, b, rtol=1e-3, atol=1e-4)

    _expect(same(run(module, everything), expected), "in eval mode, two calls give different results")
    _expect(same(run(fresh, everything), expected), "saved and loaded, it gives another result; register its tensors")
    _expect(same(run(module, slice(1)), expected[:1]), "in eval mode, one example's result depends on the others'")


def _check_loss(loss: Loss, extra: dict[str, Tensor]) -> None:
    for size in SIZES[:1] if extra else SIZES:
        photo = torch.rand(2, 3, *size)
        for case, output, target in (
            ("random", torch.rand_like(photo), photo),
            ("equal", photo, photo),
            ("black", 0 * photo, 0 * photo),
        ):
            tensors = {"input": target / 5, "output": output, "target": target} | extra
            tensors = {
                name: each.clone().requires_grad_(name not in ("input", "target")) for name, each in tensors.items()
            }
            value = loss(tensors)
            _expect(isinstance(value, Tensor) and value.ndim == 0, "it does not give a scalar tensor")
            _expect(value.isfinite(), f"it is not finite for {case} pictures")
            _expect(value.requires_grad, "it has no gradient")
            value.backward()
            gradients = [each.grad for each in tensors.values() if each.grad is not None]
            _expect(all(each.isfinite().all() for each in gradients), f"its gradient is not finite for {case} pictures")


def _check_renderer(renderer: Renderer) -> None:
    device = (*renderer.devices, "cpu")[0]
    camera = Camera(torch.eye(4), torch.tensor([[40, 0, 22.5], [0, 40, 9.5], [0, 0, 1]]), 45, 19)
    # One mid-grey Gaussian, half opaque, straight ahead of the middle pixel.
    values = [[0, 0, 2.0]], [[1, 0.2, 0, 0.3]], [[0.1, 0.2, 0.1]], [0.5], [[[0.0] * 3] * 4]
    gaussians = Gaussians(*(torch.tensor(each, device=device, requires_grad=True) for each in values))
    rendering = renderer.render(gaussians, camera)
    _expect(
        [each.shape for each in rendering] == [(19, 45, 3), (19, 45), (19, 45)],
        "its shapes are not [H,W,3], [H,W] and [H,W]",
    )
    middle = torch.cat([each[9, 22].reshape(-1).cpu() for each in rendering])
    _expect(
        torch.allclose(middle, torch.tensor([0.25] * 3 + [0.5, 2]), atol=1e-3), f"one Gaussian gave {middle.tolist()}"
    )
    (rendering.colour * torch.rand_like(rendering.colour)).sum().backward()
    for name, each in gaussians._asdict().items():
        _expect(each.grad is not None and each.grad.isfinite().all() and each.grad.any(), f"{name} get no gradient")
