import io

import numpy as np
import pytest
import torch
from PIL import Image
from samples import dark, save, scene, tensor
from skimage.metrics import structural_similarity
from zoo_plugins.common import losses
from zoo_plugins.common.camera import jpeg
from zoo_plugins.common.haze import SyntheticHaze
from zoo_plugins.common.layers import InstanceNorm
from zoo_plugins.common.perceptual import Perceptual

from zoo.interfaces.framing import Augment, Framing
from zoo.ops import psnr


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


@pytest.mark.parametrize("quality", [65, 90])
def test_batched_jpeg_does_libjpegs_damage(quality):
    pixels = (scene(40, 56) + np.random.default_rng(0).normal(0, 8, (40, 56, 1))).clip(0, 255).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    theirs, ours = tensor(np.array(Image.open(file))), jpeg(tensor(pixels), torch.full((1, 1, 1, 1), quality))
    assert psnr(ours, theirs) > psnr(tensor(pixels), theirs) + 4


def test_a_stamp_is_in_the_input_and_the_target_alike(tmp_path):
    save(tmp_path / "a.png", scene())
    batch = SyntheticHaze(tmp_path, stamps=1).draw_batch(np.random.default_rng(0), Framing(Augment(crop=(48, 64))), 8)
    black = batch["target"] == 0
    assert black.any()
    assert torch.equal(batch["input"] == 0, black)


def test_hazy_photos_can_be_left_out_of_the_clear_ones(tmp_path):
    save(tmp_path / "clear.png", scene() * np.uint8([1, 1, 0]))
    save(tmp_path / "hazy.png", scene(seed=1) // 2 + 110)
    assert SyntheticHaze(tmp_path, validation=0, haziest=0.15).photos() == [tmp_path / "clear.png"]


def test_matched_exposure_forgives_exposure_and_not_colour():
    target = tensor(scene())
    brighter, tinted = 1.3 * target, target * torch.tensor([1.15, 1, 0.85]).view(3, 1, 1)
    assert losses.MatchedExposure().distance(brighter, target) < losses.MatchedExposure().distance(tinted, target) / 5
