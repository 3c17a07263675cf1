import numpy as np
import pytest
import torch
from equations import array, convolve, gelu, linear, sigmoid
from samples import shaken
from scipy import ndimage
from scipy.special import softmax
from zoo_plugins.fi_gaussian import losses
from zoo_plugins.fi_gaussian.figs import FiGS
from zoo_plugins.fi_gaussian.srb import CBAM, SRB, ScatteringRenormalisation

import zoo

OUTPUT, TARGET, HAZY = np.random.default_rng(0).random((3, 3, 24, 30))


def mlp(layers, x, activation=gelu):
    return linear(layers[2], activation(linear(layers[0], x)))


def figs(module, x):
    """Eq. 11-19 as printed: a centred mask, and an inverse transform for each band."""
    height, width = x.shape[1:]
    spectrum = np.fft.fftshift(np.fft.rfft2(x), 1)
    v, u = np.ogrid[:height, : width // 2 + 1]
    low = (np.abs(v - height // 2) <= height / 4) & (u <= (width // 2 + 1) / 4)
    weights = (array(module.weights) @ [1, 1j]).T[..., None, None]
    bands = [
        np.fft.irfft2(np.fft.ifftshift(spectrum * m * w, 1), (height, width))
        for m, w in zip((low, ~low), weights, strict=True)
    ]
    spatial = convolve(module.spatial.body[2], gelu(convolve(module.spatial.body[0], x)))
    return x + np.tensordot(softmax(mlp(module.fusion, x.mean((1, 2)))), [*bands, spatial], 1)


def cbam(module, x):
    pooled = (mlp(module.channel, each, lambda y: y.clip(0)) for each in (x.mean((1, 2)), x.max((1, 2))))
    x = x * sigmoid(sum(pooled))[:, None, None]
    return x * sigmoid(convolve(module.spatial, np.stack([x.mean(0), x.max(0)])))


def renormalise(module, x):
    transmission = sigmoid(convolve(module.transmission[1], gelu(sum(convolve(each, x) for each in module.scales))))
    airlight = mlp(module.atmosphere, x.mean((1, 2)))[:, None, None] if module.atmosphere else 0
    return x * transmission + figs(module.prior, x - airlight * (1 - transmission)) * (1 - transmission)


@pytest.mark.parametrize("size", [(12, 16), (9, 13), (1, 1)])
@pytest.mark.parametrize(
    ("make", "equations"),
    [
        (FiGS, figs),
        (CBAM, cbam),
        (ScatteringRenormalisation, renormalise),
        (lambda channels: ScatteringRenormalisation(channels, atmosphere=False), renormalise),
        (SRB, lambda module, x: x + renormalise(module.renormalisation, cbam(module.attention, x))),
    ],
)
def test_a_block_follows_its_equations(make, equations, size):
    module, features = shaken(make(4), 0.6), torch.randn(2, 4, *size).double()
    np.testing.assert_allclose(module(features, {})[0][1], equations(module, array(features[1])), atol=1e-5)


def test_a_constant_is_wholly_low_band_and_a_checkerboard_wholly_high():
    board = (-1.0) ** (torch.arange(8)[:, None] + torch.arange(12)).expand(1, 2, 8, 12)
    maps = FiGS(2)(3 + board, {"explaining": torch.tensor(True)})[1]
    torch.testing.assert_close(maps["low_frequency"], torch.full((1, 1, 8, 12), 3.0))
    torch.testing.assert_close(maps["high_frequency"], board[:, :1])


def test_the_transforms_run_in_float32_under_mixed_precision():
    model, image = zoo.build("fi-gaussian"), torch.rand(1, 3, 40, 56)
    with torch.autocast("cpu", torch.bfloat16):
        output = model(image)
    assert (output - model(image)).abs().mean() < 0.02


def value(loss):
    tensors = {"output": OUTPUT, "target": TARGET, "input": HAZY}
    return pytest.approx(
        loss({name: torch.tensor(each)[None].float() for name, each in tensors.items()}).item(), rel=1e-4
    )


def test_the_losses_of_equations_28_30_31_and_33():
    error = OUTPUT - TARGET
    assert value(losses.Pixel()) == np.abs(error).mean() + 5 * np.mean(error**2)
    assert value(losses.Spectrum()) == np.abs(abs(np.fft.fft2(OUTPUT)) - abs(np.fft.fft2(TARGET))).mean() / 720**0.5
    assert (
        value(losses.Laplacian())
        == np.abs(ndimage.convolve(error, array(losses.LAPLACIAN)[None])[:, 2:-2, 2:-2]).mean()
    )
    assert losses.LAPLACIAN.sum() == 0
    assert value(losses.MeanColour()) == np.mean((OUTPUT.mean((1, 2)) - TARGET.mean((1, 2))) ** 2)


def test_the_contrastive_loss_is_equation_34_before_vgg19s_first_three_poolings():
    loss = losses.Contrastive(pretrained=False)
    images = torch.tensor(np.stack([OUTPUT, TARGET, HAZY]) - np.reshape([0.485, 0.456, 0.406], (3, 1, 1))).float()
    features, ratios = images / torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1), []
    for layer in [*loss.features.network.values(), torch.nn.MaxPool2d(2)]:
        if isinstance(layer, torch.nn.MaxPool2d):
            ours, clear, hazy = array(features)
            ratios.append(np.abs(ours - clear).mean() / np.abs(ours - hazy).mean())
        features = layer(features)
    assert value(loss) == np.dot(ratios[:3], [1 / 32, 1 / 16, 1 / 8])
