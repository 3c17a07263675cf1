import pytest
import spandrel
import torch
from samples import dark, save
from spandrel.architectures.Compact import Compact
from spandrel.architectures.DnCNN import DnCNN
from spandrel.architectures.HVICIDNet import HVICIDNet
from spandrel.architectures.MixDehazeNet import MixDehazeNet
from spandrel.architectures.NAFNet import NAFNet
from spandrel.architectures.RetinexFormer import RetinexFormer
from spandrel.architectures.SCUNet import SCUNet
from spandrel.architectures.Uformer import Uformer

import zoo

NETWORKS = {
    "RetinexFormer": lambda: RetinexFormer(n_feat=8, stage=1, num_blocks=[1, 1, 1]),
    "HVICIDNet": lambda: HVICIDNet(channels=[8, 8, 8, 8]),
    "MixDehazeNet": lambda: MixDehazeNet(embed_dims=[8, 16, 32, 16, 8]),
    "NAFNet": lambda: NAFNet(width=8, enc_blk_nums=[1], dec_blk_nums=[1]),
    "SCUNet": lambda: SCUNet(config=[1, 1, 0, 0, 0, 1, 1]),
    "Uformer": lambda: Uformer(embed_dim=2, depths=[1] * 9, num_heads=[1] * 9),
    "grey DnCNN": lambda: DnCNN(nc=4),
}


def checkpoint(folder, name="NAFNet", wrap=lambda tensors: {"params": tensors}):
    network = NETWORKS[name]()
    for parameter in network.parameters():  # some gates start at zero, which would hide their branches
        parameter.data += 0.02 * torch.randn_like(parameter)
    torch.save(wrap(network.state_dict()), folder / "theirs.pth")
    return folder / "theirs.pth"


@pytest.mark.parametrize("name", NETWORKS)
def test_an_imported_model_equals_spandrel_and_has_gradients(name, tmp_path):
    path = checkpoint(tmp_path, name)
    theirs, ours = spandrel.ModelLoader().load_from_file(path), zoo.build(zoo.import_checkpoint(path, tmp_path / "m"))
    for size in ((41, 50), (3, 5)):
        image = torch.rand(1, 3, *size)
        expected = theirs(image.view(-1, theirs.input_channels, *size)).reshape(image.shape)
        output = ours(image)
        torch.testing.assert_close(output, expected.clone(), atol=1e-4, rtol=0)
    output.sum().backward()
    assert any(parameter.grad is not None and parameter.grad.any() for parameter in ours.parameters())


@pytest.mark.parametrize(
    "wrap",
    [
        lambda tensors: tensors,
        lambda tensors: {"params": {name: 0 * tensor for name, tensor in tensors.items()}, "params_ema": tensors},
        lambda tensors: {
            "epoch": 3,
            "optimizer": {"state": {}},
            "state_dict": {f"module.{n}": t for n, t in tensors.items()},
        },
        lambda tensors: {"best": 24.1, "generator": {f"_orig_mod.module.{n}": t for n, t in tensors.items()}},
    ],
)
def test_the_weights_are_found_as_trainers_wrap_them(wrap, tmp_path):
    torch.manual_seed(1)
    expected = torch.load(checkpoint(tmp_path))["params"]
    torch.manual_seed(1)
    model = zoo.build(zoo.import_checkpoint(checkpoint(tmp_path, wrap=wrap), tmp_path / "m"))
    torch.testing.assert_close(model.network.state_dict(), expected, atol=0, rtol=0, check_stride=False)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (lambda: Compact(num_feat=4, num_conv=1, upscale=2).state_dict(), "enlarges 2 times"),
        (lambda: {"a.weight": torch.ones(1)}, "not in a layout.*spandrel"),
        (lambda: {"G_A": {"w": torch.ones(1)}, "G_B": {"w": torch.ones(1)}}, r"several state dicts \(G_A, G_B\)"),
        (lambda: [torch.ones(1)], "holds no state dict"),
        (lambda: NETWORKS["NAFNet"]().state_dict() | {"more": torch.ones(1)}, "cannot load this variant.*more"),
    ],
)
def test_what_cannot_be_imported_is_explained(saved, message, tmp_path):
    torch.save(saved(), tmp_path / "a.pth")
    with pytest.raises(zoo.ZooError, match=message):
        zoo.import_checkpoint(tmp_path / "a.pth", tmp_path / "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model.architecture": "os.system"}, "unknown architecture"),
        ({"model.network": "override"}, "unknown network"),
        ({"model.settings.window_size": 500}, "at most 32"),
        ({"model.settings.width": "wide"}, "make no NAFNet"),
    ],
)
def test_a_recipe_names_only_spandrels_networks_at_a_sane_size(overrides, message, tmp_path):
    folder = zoo.import_checkpoint(checkpoint(tmp_path), tmp_path / "m")
    with pytest.raises(zoo.ZooError, match=message):
        zoo.build(folder, overrides=overrides)


def test_centring_gives_mixdehazenet_its_authors_range(tmp_path):
    path, image = checkpoint(tmp_path, "MixDehazeNet"), torch.rand(1, 3, 40, 44)
    model = zoo.build(zoo.import_checkpoint(path, tmp_path / "m", overrides={"model.centred": True}))
    network = spandrel.ModelLoader().load_from_file(path).model.eval()
    torch.testing.assert_close(model(image), network(image * 2 - 1).clamp(-1, 1) / 2 + 0.5, atol=1e-4, rtol=0)
    assert model.task == "dehaze"


def test_a_checkpoint_is_sent_to_import_and_then_enhances_and_fine_tunes(cli, pairs, tmp_path):
    path, photo, folder = checkpoint(tmp_path, "RetinexFormer"), save(tmp_path / "a.png", dark()), tmp_path / "m"
    assert f"zoo import {path} --out theirs" in cli("enhance", photo, "-m", path)[2]
    assert not cli("import", path, "--out", folder)[0]
    assert not cli("enhance", photo, "-m", folder, "-o", tmp_path / "b.png")[0]
    brief = {"data.root": pairs, "train.init": str(folder), "train.steps": 2, "augment.crop": 16, "train.checks": 1}
    run = zoo.train(folder, tmp_path / "run", overrides=brief)
    before, after = (zoo.build(model).network.state_dict() for model in (folder, run))
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 1e-3
    for model in (folder, run):
        card = (model / "README.md").read_text()
        assert "Their terms are their authors'" in card
        assert str(tmp_path) not in card
