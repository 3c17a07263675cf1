import numpy as np
import pytest
import torch
from equations import array, linear, sigmoid, softplus
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from samples import shaken
from scipy.special import softmax
from torch.utils._python_dispatch import TorchDispatchMode
from zoo_plugins.glfs import attention
from zoo_plugins.glfs.geometry import place_gaussians, positive_definite

import zoo


@pytest.fixture
def reference(shared):
    return shared / "reference/glfs"


@pytest.mark.parametrize(("depth", "count"), [(2, 6_448_428), (4, 7_804_100), (6, 9_159_772)])
def test_the_sizes_of_table_viii(depth, count):
    model = zoo.build("glfs-paper", pretrained=False, overrides={"model.depth": depth})
    assert sum(each.numel() for each in model.parameters()) == count


def test_an_imported_checkpoint_matches_the_test_vector(reference, tmp_path, cli):
    tensors, expected = (load_file(reference / f"{each}_width8.safetensors") for each in ("checkpoint", "expected"))
    torch.save({f"module.{name}": each for name, each in tensors.items()}, tmp_path / "best_net_G_B.pth")
    assert cli("import", tmp_path / "best_net_G_B.pth", "--out", tmp_path / "model")[0] == 0
    model = zoo.build(tmp_path / "model")
    torch.testing.assert_close(model(expected["input"]), expected["output"], atol=1e-4, rtol=0)
    for name, ours in model.run(expected["input"])[1].items():
        ours = ours.flatten(2).transpose(1, 2) if expected[name].ndim == 3 else ours
        torch.testing.assert_close(ours, expected[name][..., : ours.shape[-2], : ours.shape[-1]], atol=1e-4, rtol=0)


def test_the_full_size_layout_imports(reference, tmp_path):
    rows = [line.split("\t") for line in (reference / "layout_width64.tsv").read_text().splitlines()[1:]]
    tensors = {name: torch.zeros([] if shape == "scalar" else [*map(int, shape.split("x"))]) for name, shape in rows}
    torch.save(tensors, tmp_path / "a.pth")
    sizes = zoo.build(zoo.import_checkpoint(tmp_path / "a.pth", tmp_path / "model")).recipe.model.arguments
    assert [sizes[key] for key in ("width", "depth", "heads")] == [64, 4, 4]


def test_import_unpickles_no_object(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"enc1.1.bias": Marker()}, tmp_path / "a.pth")
    with pytest.raises(zoo.ZooError, match="Python objects"):
        zoo.import_checkpoint(tmp_path / "a.pth", tmp_path / "model")
    assert not (tmp_path / "ran").exists()


def gaussians(height, width):
    return place_gaussians(3 * torch.randn(1, 6, height, width), torch.tensor(2.0), {})


@pytest.mark.parametrize("chunk", [7, 1000])
def test_attention_follows_equations_15_to_20(monkeypatch, chunk):
    monkeypatch.setattr(attention, "BIAS_ELEMENTS", 0)
    monkeypatch.setattr(attention, "MIN_CHUNK", chunk)
    module = shaken(attention.GaussianBiasAttention(8, heads=2), 1)
    features, context = torch.randn(1, 8, 4, 5).double(), gaussians(4, 5)
    centres, (a, b, c) = (array(context[name][0]).reshape(-1, 20) for name in module.needs)
    dx, dy = centres[:, :, None] - centres[:, None]
    distances = a[:, None] * dx**2 + 2 * b[:, None] * dx * dy + c[:, None] * dy**2
    strengths = sigmoid(array(module.blend)) * np.minimum(softplus(array(module.temperature)), 2)
    heads = [
        v @ softmax(q.T @ k / 2 + strength * np.exp(-distances.clip(0, 20) / 2), axis=1).T
        for q, k, v, strength in zip(
            *linear(module.qkv, array(features).reshape(8, 20)).reshape(3, 2, 4, 20), strengths, strict=True
        )
    ]
    expected = linear(module.projection, np.concatenate(heads))
    np.testing.assert_allclose(module(features, context)[0].reshape(8, 20), expected, atol=1e-4)


def test_attention_memory_is_linear_in_tokens():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            self.size = max(self.size, result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    def footprint(side):
        kept = []
        with Largest() as largest, torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x.numel()), id):
            attention.GaussianBiasAttention(8, heads=1)(torch.randn(1, 8, side, side), gaussians(side, side))
        return largest.size + sum(kept)

    assert footprint(96) < 4 * footprint(48)


@given(st.floats(0.1, 500), st.integers(0, 99))
def test_covariances_stay_positive_definite(scale, seed):
    raw = scale * torch.randn(1, 6, 3, 4, generator=torch.Generator().manual_seed(seed))
    for each in (place_gaussians(raw, torch.tensor(0.0), {})["inverse_covariances"], positive_definite(raw[:, :3])):
        a, b, c = each.unbind(1)
        assert ((a >= 1) & (a <= 200) & (a * c > b * b)).all()
