import numpy as np
import pytest
import torch
from equations import array, convolve, gelu, linear, sigmoid
from samples import shaken
from scipy import ndimage
from scipy.special import softmax
from zoo_plugins.merid_gs.attention import ISFGA
from zoo_plugins.merid_gs.head import ReflectionHead
from zoo_plugins.merid_gs.retinex import RetinexDecoupling

RGB_TO_YUV = np.array([[0.299, 0.587, 0.114], [-0.14713, -0.28886, 0.436], [0.615, -0.51499, -0.10001]])


def mapping(module, photo, *maps):
    bins = linear(module.bins[2], np.tanh(linear(module.bins[0], np.log(photo[:, ::2, ::2] + 0.01) + 2.5))).clip(0)
    shift = linear(module.scene[2], gelu(linear(module.scene[0], 4 * bins.mean((1, 2)))))
    features = convolve(module.local, np.concatenate(maps), mode="nearest")
    return convolve(module.output, gelu(features + shift[:, None, None]))


def test_decoupling_follows_equations_1_to_5():
    module, image = shaken(RetinexDecoupling()), 0.2 * torch.rand(1, 3, 30, 41).double()
    lit, maps = module(image, {})
    rgb = array(image[0])
    y, u, v = np.tensordot(RGB_TO_YUV, rgb, 1)[:, None]
    low = np.mean([ndimage.gaussian_filter(y, (0, s, s), mode="nearest", radius=40) for s in (2, 6, 16)], 0)
    level = np.log(low + 0.01) + 2.5
    gain = 0.3 + sigmoid(mapping(module.gain, y, level, (y - low) / (low + 0.01))) * (6 - 0.3)
    restored = np.tensordot(np.linalg.inv(RGB_TO_YUV), np.concatenate([y * gain, u, v]), 1)
    ratio, reflectance = (restored + 0.01) / (rgb + 0.01), rgb / (low + 0.01)
    state = mapping(module.state, rgb, level, reflectance - 1, np.log(gain), ratio / 6)
    np.testing.assert_allclose(lit[0], restored, atol=1e-4)
    for name, expected in zip(module.provides, (low, gain, reflectance, ratio, state), strict=True):
        np.testing.assert_allclose(maps[name][0], expected, atol=2e-3)


def test_the_gain_is_bounded_and_black_is_safe():
    module, image = (
        shaken(RetinexDecoupling(), 30),
        torch.rand(8, 3, 9, 9).double() * torch.arange(8).view(8, 1, 1, 1) / 7,
    )
    maps = module(image, {})[1]
    assert 0.3 <= maps["gain"].min() <= maps["gain"].max() <= 6
    assert all(each.isfinite().all() for each in maps.values())


@pytest.mark.parametrize("heads", [1, 2])
def test_attention_follows_equations_6_to_8(heads):
    module = shaken(ISFGA(6, heads), 0.6).float()
    features, state = torch.randn(2, 6, 9, 11), torch.randn(2, 16, 9, 11)
    x, illumination = array(features[1]), array(state[1])
    q, k, v = (linear(layer, x) for layer in (module.query, module.key, module.value))
    bands = np.stack([convolve(band, v) for band in module.bands])
    weights = sigmoid(
        linear(module.from_energy, bands.mean((1, 2, 3)))[:, None, None] + convolve(module.from_state, illumination)
    )
    gated = (v + (weights[:, None] * bands).sum(0)) * (1 + convolve(module.gate, illumination))
    q, k, gated = (each.reshape(heads, 6 // heads, 99) for each in (q, k, gated))
    q, k = (each / np.linalg.norm(each, axis=2, keepdims=True) for each in (q, k))
    attended = softmax(k @ q.transpose(0, 2, 1) * array(module.temperature), axis=2) @ gated
    expected = linear(module.projection, attended.reshape(6, 9, 11))
    np.testing.assert_allclose(module(features, {"illumination_state": state})[0][1], expected, atol=1e-3)


def test_the_head_starts_as_the_identity_and_is_equation_9():
    head, image = ReflectionHead(3), torch.rand(1, 3, 4, 5)
    assert torch.equal(head(image, {})[0], image)
    first, _, second, _, last = shaken(head).mapping
    x = array(image[0])
    expected = x + linear(last, gelu(linear(second, gelu(linear(first, 4 * x - 2)))))
    np.testing.assert_allclose(head(image.double(), {})[0][0], expected, atol=1e-6)
