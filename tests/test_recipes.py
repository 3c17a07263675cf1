"""Every registered recipe takes a training step at a reduced size."""

import zlib
from functools import cache

import numpy as np
import pytest
import torch
from samples import python

import zoo
from zoo import catalogue
from zoo.data.folders import PairedFolders
from zoo.interfaces.framing import Augment, Framing
from zoo.interfaces.procedure import Objective
from zoo.models.building import assemble
from zoo.recipes.parsing import read
from zoo.recipes.schema import load_recipe
from zoo.training.batches import Batches


def reduced(name):
    recipe = load_recipe(name)
    overrides = {"model.width": 4}
    if recipe.train.procedure.component.__name__ == "Cycle":
        overrides["train.procedure.width"] = 4
    for key, loss in recipe.losses.items():
        if "network" in loss.arguments:
            overrides |= {f"losses.{key}.network": "test_resnet", f"losses.{key}.pretrained": False}
    return load_recipe(name, overrides)


@cache
def step(name, pairs):
    """The loss terms of one step, and each parameter's gradient."""
    recipe = reduced(name)
    torch.manual_seed(0)
    objective, model = Objective(recipe.losses, "cpu"), assemble(recipe)
    procedure = recipe.train.procedure.build(model=model, objective=objective, twin=lambda: assemble(recipe))
    phases = torch.nn.ModuleDict(procedure.phases()).train()
    # Weights by name, so that a variant differs from its base by what it computes and not by chance.
    for key, parameter in phases.named_parameters():
        generator = torch.Generator().manual_seed(zlib.crc32(key.encode()))
        parameter.data = torch.randn(parameter.shape, generator=generator) / max(parameter.numel() ** 0.25, 2) / 2
    batch, losses = Batches(PairedFolders(pairs), Framing(Augment(crop=48), model.thumbnail), 2, 0, 0)[0], {}
    torch.manual_seed(0)
    for phase in phases.values():
        terms, handed = phase(batch)
        sum(terms.values()).backward()
        batch |= {key: tensor.detach() for key, tensor in handed.items()}
        losses |= {key: term.item() for key, term in terms.items()}
    return losses, {key: parameter.grad for key, parameter in phases.named_parameters()}


@pytest.mark.parametrize("name", catalogue.recipes())
def test_every_parameter_gets_a_finite_gradient_and_a_variant_differs_from_its_base(name, pairs):
    losses, gradients = step(name, pairs)
    assert np.isfinite(list(losses.values())).all()
    assert [key for key, gradient in gradients.items() if gradient is None or not gradient.isfinite().all()] == []
    own = read(catalogue.recipes()[name])
    if (base := own.get("base")) and own.keys() & {"model", "head", "losses"}:
        assert sum(losses.values()) != sum(step(base, pairs)[0].values())


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("merid", {"model.bottleneck": "GaussianBiasAttention"}, "needs 'centres'.*GaussianTokenizer"),
        ("fi-gaussian", {"model.block": "ISFGA"}, "needs 'illumination_state'.*RetinexState"),
        ("glfs", {"model.field": []}, "GainInjection .* needs 'gain'"),
        ("glfs", {"head": "FineGaussianTokenizer"}, r"at head\) needs 'fine_features'"),
        ("fi-gaussian", {"model.bottleneck": ["RetinexState", "GainInjection"]}, "needs 'gain'"),
    ],
)
def test_an_unmet_need_is_named_when_the_model_is_built(name, overrides, message):
    with pytest.raises(zoo.ZooError, match=message):
        zoo.build(name, pretrained=False, overrides=overrides)


@pytest.mark.parametrize("network", ["hf-hub:timm/vgg16.tv_in1k", "local-dir:/etc", "vgg91"])
def test_a_loss_takes_only_timms_own_names(network):
    with pytest.raises(zoo.ZooError, match="unknown timm network"):
        load_recipe("glfs-paper", {"losses.perceptual.network": network}).losses["perceptual"].build()


def test_a_huge_model_is_refused_in_little_memory():
    script = """
import resource, zoo
from zoo.models.building import count_parameters, load_recipe
count_parameters(load_recipe("glfs"))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
try:
    zoo.build("glfs", pretrained=False, overrides={"model.width": 4096})
except zoo.ZooError as error:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / before, error)
"""
    growth, message = python("-c", script).stdout.split(maxsplit=1)
    assert float(growth) < 1.6
    assert "at most 500,000,000 parameters" in message
