"""Fitting a pixel-wise head to a frozen model, from a few pairs."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from zoo.data.folders import check_same_size
from zoo.data.pairing import Pair, match_all
from zoo.engines.torch_engine import TorchEngine
from zoo.errors import ZooError
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.prior import Chain, Prior
from zoo.interfaces.slots import Slot
from zoo.media.reading import read_picture
from zoo.models.building import build
from zoo.models.fingerprints import fingerprint_photos
from zoo.models.lineage import Parent, record_training
from zoo.ops.pixels import to_float
from zoo.restoring.pixels import Options, restore_pixels

log = logging.getLogger("zoo")

PIXELS, BATCH, LR = 200_000, 1024, 1e-2
# A pull towards no change on colours drawn from the whole cube, which the pairs may never show.
ANCHORS, ANCHOR_WEIGHT = 64, 0.003


def adapt(
    model: Backbone | str | Path,
    inputs: str | Path,
    targets: str | Path,
    *,
    head: str = "ReflectionHead",
    steps: int = 800,
) -> Backbone:
    """A copy of a model with a new `head`, fitted so that its results for `inputs` match `targets`.

    The head works pixel by pixel, so the network runs once, and the head is fitted on sampled pixels.
    """
    pairs = match_all(Path(inputs).expanduser(), Path(targets).expanduser())
    source = model
    model = deepcopy(model) if isinstance(model, Backbone) else build(model)
    if model.recipe is None:
        raise ZooError("only a model that zoo.build made can be adapted, since the head goes into its recipe")
    parent = Parent.of(model, source)
    model.head = Chain()
    outputs, wanted = _sample(model, pairs)
    gates = [path for path in model.recipe.gates if path.partition(".")[0] != "head"]
    recipe = model.recipe.changed({"head": None, "gates": gates or None})
    recipe = recipe.changed({"name": f"{recipe.name}-adapted", "head": {"type": head}})
    seen, compute = fingerprint_photos(pair.target for pair in pairs), f"a head, fitted on {len(pairs)} pairs."
    record_training(model, recipe, parent=parent, seen=seen, compute=compute)
    assert model.recipe.head is not None
    model.head = fit_head(model.recipe.head, outputs, wanted, steps).to(next(model.parameters(), outputs))
    return model.eval()


def fit_head(slot: Slot[Prior], outputs: Tensor, wanted: Tensor, steps: int) -> Prior:
    """A new head that takes the colours `outputs` [N,3] near to `wanted`."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(0)
        head = slot.build(channels=3)
        if head.needs:
            raise ZooError(f"{type(head).__name__} needs {head.needs[0]!r}, and a head sees only single pixels")
        _fit(head, outputs, wanted, steps)
    with torch.no_grad():
        errors = [(colours - wanted).square().mean() for colours in (outputs, _apply(head, outputs).clamp(0, 1))]
    log.info("against the references: %.1f dB without the head, %.1f dB with it", *(-10 * e.log10() for e in errors))
    return head.eval()


def _sample(model: Backbone, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
    """The model's and the references' colours at the same pixels, each [N,3]."""
    rng, samples = np.random.default_rng(0), []
    for pair in pairs:
        degraded, clean = (read_picture(path).rgb() for path in pair)
        check_same_size(pair, degraded, clean)
        output = restore_pixels(TorchEngine(model), degraded, Options(), np.float32)
        chosen = tuple(rng.integers(side, size=-(-PIXELS // len(pairs))) for side in clean.shape[:2])
        samples.append(np.stack([output[chosen], to_float(clean[chosen])]))
    outputs, wanted = torch.from_numpy(np.concatenate(samples, 1))
    return outputs, wanted


def _apply(head: Prior, colours: Tensor) -> Tensor:
    image = colours[None, None].movedim(3, 1)
    return head(image, {"image": image})[0].movedim(1, 3)[0, 0]


def _fit(head: Prior, outputs: Tensor, wanted: Tensor, steps: int) -> None:
    optimizer = torch.optim.Adam(head.parameters(), LR, fused=True)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = LR * (1 - step / steps)
        chosen, anchors = torch.randint(len(outputs), (BATCH,)), torch.rand(ANCHORS, 3)
        errors = (_apply(head, torch.cat([outputs[chosen], anchors])) - torch.cat([wanted[chosen], anchors])).square()
        optimizer.zero_grad()
        (errors[:BATCH].mean() + ANCHOR_WEIGHT * errors[BATCH:].mean()).backward()
        optimizer.step()
