"""The contract of each interface, as checks for a plugin's own tests: `zoo.testing.check(MyPrior)`."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from typing import Any, TypeVar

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
from zoo.ops.global_statistics import recording, replaying

SIZES = (32, 32), (19, 45)
CHANNELS = 8
REACH = 192  # pixels; the near end of a tile lies 96 or more from its far half, also for an FFT, which wraps round
STRIP, NEAR = (16, 3 * REACH), slice(REACH // 2 - 8, REACH // 2 + 8)
MAX_LEAK = 3e-3  # of the output's size; a filter in the frequency domain has a little

ModuleT = TypeVar("ModuleT", bound=nn.Module)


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
    check_needs(model, model.supplies)
    for size in ((1, 1), *SIZES):
        image = torch.rand(2, 3, *size)
        output, maps = model.run(image)
        _check_output(output, image, maps)
    _check_gradients(model, [output, *maps.values()])
    _check_state(model, slot.build, lambda other, rows: other.run(image[rows])[0])
    model, photo = _shaken(model, 0.02), torch.rand(1, 3, *STRIP)
    with torch.no_grad():
        side = model.thumbnail
        context = {"thumbnail": torch.rand(1, 3, side, side)} if side else {}
        decisions = context | model.decide(context)

    def run_tile(tile: Tensor) -> Tensor:
        return model.run(tile, {"window": torch.tensor([[0, 0, tile.shape[3] / STRIP[1], 1]])}, decisions)[0]

    _check_tiling(run_tile, photo)


def _check_prior(slot: Slot[Prior], channels: int, extra: dict[str, Tensor]) -> None:
    prior = slot.build(channels=channels).eval()
    needs = {need for part in prior.modules() if isinstance(part, Prior) for need in part.needs} - {"image", *extra}
    providers = _providers(needs, channels)
    for size in SIZES[:1] if extra else SIZES:  # maps that are given fit one size
        features, context = torch.rand(2, channels, *size, requires_grad=True), {"image": torch.rand(2, 3, *size)}
        with torch.no_grad():
            context |= providers(features, context)[1] | extra
        before = features.detach().clone()
        output, maps = prior(features, context)
        _expect(torch.equal(features, before), "it changed its features in place")
        _check_output(output, features, maps)
        _expect(set(prior.provides) <= set(maps), f"it provides {prior.provides}, but made {tuple(maps)}")
    _check_gradients(prior, [output, *maps.values()])
    _expect(features.grad is not None, "no gradient reaches its features")

    def run(other: nn.Module, rows: slice) -> Tensor:
        return other(features[rows], {name: value[rows] for name, value in context.items()})[0]

    _check_state(prior, lambda: slot.build(channels=channels), run)
    chain = Chain([providers, _shaken(prior, 0.1)])

    def run_tile(tile: Tensor) -> Tensor:
        window = torch.tensor([[0, 0, tile.shape[3] / STRIP[1], 1]])
        return chain(tile[:, 3:], {"image": tile[:, :3], "window": window})[0]

    if not extra:
        _check_tiling(run_tile, torch.rand(1, 3 + channels, *STRIP))


def _providers(needs: set[str], channels: int) -> Prior:
    """Registered Priors that meet the needs between them."""
    plugins.import_components()
    chain = Chain()
    candidates = [prior for prior in Prior.registry.module_dict.values() if not prior.needs]
    for prior in sorted(candidates, key=lambda prior: len(prior.provides)):
        if needs & set(prior.provides):
            chain.steps.append(Slot(prior).build(channels=channels))
            needs = needs - set(prior.provides)
    _expect(not needs, f"no registered Prior provides {sorted(needs)}; give them as `context`")
    return chain.eval()


def _check_output(output: Tensor, like: Tensor, maps: Mapping[str, Tensor]) -> None:
    _expect(output.shape == like.shape, f"it turned the shape {list(like.shape)} into {list(output.shape)}")
    for name, values in {"its output": output, **maps}.items():
        _expect(values.ndim == 4 and len(values) == len(like), f"{name} is {list(values.shape)}, not [B,c,h,w]")
        _expect(values.isfinite().all(), f"{name} is not finite")


def _check_gradients(module: nn.Module, outputs: Iterable[Tensor]) -> None:
    total = torch.stack([(output * torch.rand_like(output)).sum() for output in outputs]).sum()
    _expect(total.requires_grad, "its output has no gradient")
    total.backward()
    for name, parameter in module.named_parameters():
        _expect(
            not parameter.requires_grad or (parameter.grad is not None and parameter.grad.isfinite().all()),
            f"{name} gets no finite gradient",
        )


@torch.no_grad()
def _check_state(module: nn.Module, build: Callable[[], nn.Module], run: Callable[[Any, slice], Tensor]) -> None:
    module = _shaken(module, 0.02)
    fresh, everything = build().eval(), slice(None)
    load_weights(fresh, safetensors.torch.load(serialise(module.state_dict(), {"format": "pt"})))
    expected = run(module, everything)

    def same(a: Tensor, b: Tensor) -> bool:
        return torch.allclose(a, b, rtol=1e-3, atol=1e-4)

    _expect(same(run(module, everything), expected), "in eval mode, two calls give different results")
    _expect(same(run(fresh, everything), expected), "saved and loaded, it gives another result; register its tensors")
    _expect(same(run(module, slice(1)), expected[:1]), "in eval mode, one example's result depends on the others'")


@torch.no_grad()
def _check_tiling(run_tile: Callable[[Tensor], Tensor], photo: Tensor) -> None:
    """Given the photo's statistics, a tile must run, and its one end must not depend on what lies far off."""
    tile = photo[..., : 2 * REACH]
    changed = torch.cat([tile[..., :REACH], tile[..., REACH:] / 8], 3)
    with recording() as statistics:
        run_tile(photo)
    outputs = []
    for version in tile, changed:
        with replaying(statistics):
            outputs.append(run_tile(version))
    _expect(
        outputs[0].shape[2:] == tile.shape[2:],
        "a tile changes its size; a `whole_photo` statistic has no height or width",
    )
    leak = (outputs[0] - outputs[1])[..., NEAR].abs().mean() / outputs[0].abs().mean().clamp(min=0.1)
    _expect(leak <= MAX_LEAK, "its tiles would not agree; pass each statistic of the whole image through `whole_photo`")


@torch.no_grad()
def _shaken(module: ModuleT, deviation: float) -> ModuleT:
    """A copy in which a part that starts at zero hides nothing."""
    module = deepcopy(module)
    for parameter in module.parameters():
        parameter.add_(deviation * torch.randn_like(parameter))
    return module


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
                name: tensor.clone().requires_grad_(name not in ("input", "target")) for name, tensor in tensors.items()
            }
            value = loss(tensors)
            _expect(isinstance(value, Tensor) and value.ndim == 0, "it does not give a scalar tensor")
            _expect(value.isfinite(), f"it is not finite for {case} pictures")
            _expect(value.requires_grad, "it has no gradient")
            value.backward()
            gradients = [tensor.grad for tensor in tensors.values() if tensor.grad is not None]
            _expect(
                all(tensor.isfinite().all() for tensor in gradients), f"its gradient is not finite for {case} pictures"
            )


def _check_renderer(renderer: Renderer) -> None:
    device = (*renderer.devices, "cpu")[0]
    camera = Camera(torch.eye(4), torch.tensor([[40, 0, 22.5], [0, 40, 9.5], [0, 0, 1]]), 45, 19)
    # One mid-grey Gaussian, half opaque, straight ahead of the middle pixel.
    values = [[0, 0, 2.0]], [[1, 0.2, 0, 0.3]], [[0.1, 0.2, 0.1]], [0.5], [[[0.0] * 3] * 4]
    gaussians = Gaussians(*(torch.tensor(value, device=device, requires_grad=True) for value in values))
    rendering = renderer.render(gaussians, camera)
    _expect(
        [tensor.shape for tensor in rendering] == [(19, 45, 3), (19, 45), (19, 45)],
        "its shapes are not [H,W,3], [H,W] and [H,W]",
    )
    middle = torch.cat([tensor[9, 22].reshape(-1).cpu() for tensor in rendering])
    _expect(
        torch.allclose(middle, torch.tensor([0.25] * 3 + [0.5, 2]), atol=1e-3), f"one Gaussian gave {middle.tolist()}"
    )
    (rendering.colour * torch.rand_like(rendering.colour)).sum().backward()
    for name, tensor in gaussians._asdict().items():
        _expect(
            tensor.grad is not None and tensor.grad.isfinite().all() and tensor.grad.any(), f"{name} get no gradient"
        )
