import logging

import pytest
import torch
from samples import TINY_RUN, dark, tensor, tiny_model

import zoo
from zoo.training.warm_start import Crossfade, warm_start

PHOTO = tensor(dark())
BRIEF = {"augment.crop": 32, "augment.patches": 1, "train.batch": 2, "train.steps": 2, "train.checks": 1}


def started(name, overrides):
    parent, model = zoo.build(name), zoo.build(name, pretrained=False, overrides=overrides)
    return parent, model, Crossfade(model, warm_start(model, parent), torch.device("cpu"))


@pytest.mark.parametrize(
    ("name", "overrides", "afresh"),
    [
        ("swift-lowlight", {"model.prior": "SRB"}, "guide.prior (SRB)"),
        ("merid", {"model.bottleneck": ["ResidualBlock", {"type": "MERIDBlock", "expansion": 2}]}, "(ResidualBlock)"),
        ("merid", {"model.bottleneck": "SRB"}, "(SRB)"),
        ("glfs", {"model.block": {"type": "GSViTBlock", "attention": "FiGS"}}, "attention (FiGS)"),
        ("fi-gaussian", {"model.bottleneck": ["ResidualBlock", "FiGS"]}, "bottleneck.steps.0 (ResidualBlock)"),
    ],
)
def test_a_model_with_a_new_prior_begins_with_its_parents_output(name, overrides, afresh, caplog):
    with caplog.at_level(logging.INFO, "zoo"):
        parent, model, _ = started(name, overrides)
    torch.testing.assert_close(model(PHOTO), parent(PHOTO), atol=1e-4, rtol=0)
    assert afresh in caplog.text


def test_a_replaced_prior_is_gone_once_it_has_handed_over(tmp_path):
    parent, model, crossfade = started("merid", {"model.bottleneck": "SRB"})
    crossfade.advance(0.5)
    torch.testing.assert_close(zoo.build(zoo.save(model, tmp_path))(PHOTO), model(PHOTO))
    assert not torch.allclose(model(PHOTO), parent(PHOTO), atol=1e-2)


def test_an_added_prior_learns_and_is_saved_with_its_gate(pairs, tmp_path):
    overrides = BRIEF | {"data.root": pairs, "head": "SRB", "train.init": "merid", "train.lr": 1e-5}
    parent, tuned = zoo.build("merid"), zoo.build(zoo.train("merid", tmp_path, overrides=overrides))
    assert tuned.recipe.gates == ["head"]
    assert tuned.head.residual_scale != 0
    assert (tuned(PHOTO) - parent(PHOTO)).abs().mean() < 0.01
    assert (tuned.recipe.card.parent, tuned.recipe.card.terms) == ("merid", parent.recipe.card.terms)


def test_a_run_starts_from_the_weights_that_it_names(pairs, tmp_path):
    start = zoo.save(tiny_model(), tmp_path / "start")
    overrides = TINY_RUN | {"data.root": pairs, "train.init": str(start), "train.rates": {"encoder": 0}}
    before, after = zoo.build(start), zoo.build(zoo.train("glfs", tmp_path / "run", overrides=overrides))
    torch.testing.assert_close(after.encoder.state_dict(), before.encoder.state_dict())
    assert not torch.equal(after.output.weight, before.output.weight)


def test_a_parent_of_another_size_or_kind_is_refused():
    with pytest.raises(zoo.ZooError, match=r"keep its size, or remove train\.init"):
        started("merid", {"model.width": 8})
    with pytest.raises(zoo.ZooError, match="is a MERID"):
        warm_start(tiny_model(), zoo.build("merid"))
