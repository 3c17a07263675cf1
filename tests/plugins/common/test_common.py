import numpy as np
import pytest
import torch
from samples import dark, save, scene, tensor
from skimage.metrics import structural_similarity
from zoo_plugins.common import losses
from zoo_plugins.common.haze import SyntheticHaze
from zoo_plugins.common.layers import InstanceNorm
from zoo_plugins.common.perceptual import Perceptual

from zoo.interfaces.framing import Augment, Framing


def test_the_distances_sum_over_their_pairs():
    a, b = scene() / 255, scene(seed=1) / 255
    tensors = {"output": tensor(scene()), "target": tensor(scene(seed=1))}
    similarity = structural_similarity(
        a, b, channel_axis=2, data_range=1, gaussian_weights=True, use_sample_covariance=False
    )
    gradient = np.mean([np.abs(np.diff(a, axis=axis) - np.diff(b, axis=axis)).mean() for axis in (0, 1)])
    for loss, expected in (
        (losses.L1, np.abs(a - b).mean()),
        (losses.SSIM, 1 - similarity),
        (losses.Gradient, gradient),
    ):
        assert loss([("output", "target"), ("target", "output")])(tensors).item() == pytest.approx(
            2 * expected, rel=1e-3
        )


def test_the_perceptual_loss_sums_five_stages_of_a_frozen_vgg19():
    loss, a, b = Perceptual(pretrained=False), tensor(scene()), tensor(dark())
    stages = list(zip(loss.features(a), loss.features(b), strict=True))
    assert [each.shape[1:3] for each, _ in stages] == [(64, 48), (128, 24), (256, 12), (512, 6), (512, 3)]
    assert loss({"output": a, "target": b}).item() == pytest.approx(sum((x - y).abs().mean() for x, y in stages).item())
    assert not any(each.requires_grad for each in loss.parameters())


def test_instance_norm_is_exact_for_a_large_dark_picture():
    features = (-0.95 + 0.002 * torch.randn(1, 2, 900, 1200)).contiguous(memory_format=torch.channels_last)
    expected = torch.nn.functional.instance_norm(features.double())
    torch.testing.assert_close(InstanceNorm()(features).double(), expected, atol=1e-3, rtol=0)


def test_haze_follows_the_scattering_model_and_the_depth_map(tmp_path):
    depth = np.tile(np.arange(64, dtype=np.uint8) * 2, (48, 1))
    save(tmp_path / "clear/a.png", scene())
    save(tmp_path / "depth/a.png", depth)
    source = SyntheticHaze(tmp_path, density=(1.5, 1.5), airlight=(0.8, 0.8))
    example = source.draw(np.random.default_rng(0), Framing(Augment(crop=(48, 64), flip=False)))
    transmission = np.exp(-1.5 * depth / depth.max())
    clear = scene().transpose(2, 0, 1) / 255
    np.testing.assert_allclose(example["input"], clear * transmission + 0.8 * (1 - transmission), atol=0.51 / 255)
    np.testing.assert_allclose(example["target"], clear, atol=1e-6)


def test_without_depth_haze_thickens_upwards(tmp_path):
    save(tmp_path / "a.png", scene() * 0)
    source, rng = SyntheticHaze(tmp_path), np.random.default_rng(0)
    haze = sum(source.draw(rng, Framing(Augment(crop=(48, 64))))["input"] for _ in range(8)) / 8
    assert haze[:, :8].mean() > 1.2 * haze[:, -8:].mean() > 0
