import numpy as np
import pytest
import torch
from PIL import Image
from samples import dark, save, shaken
from zoo_plugins.glfs.attention import GaussianBiasAttention
from zoo_plugins.glfs.figures import splatted_field
from zoo_plugins.glfs.geometry import place_gaussians

import zoo

FIGURES = {
    "glfs": {"illumination", "gain", "noise", "ellipses", "splatted field", "attention"},
    "fi-gaussian": {"transmission", "low frequency", "high frequency"},
    "merid": {"illumination", "gain", "reflectance"},
    "swift-lowlight": {"gain", "need"},
}


@pytest.mark.parametrize("size", [(1, 1), (45, 70), (900, 30)])
@pytest.mark.parametrize("name", FIGURES)
def test_each_papers_figures_are_drawn_at_one_size(name, size, tmp_path):
    pictures = zoo.explain(name, save(tmp_path / "a.png", dark(*size)))
    assert {caption.partition(":")[0] for caption in pictures} >= {"photo", "result", *FIGURES[name]}
    assert len({(picture.shape, picture.dtype) for picture in pictures.values()}) == 1


def test_the_command_writes_beside_the_photo_and_replaces_nothing(cli, tmp_path):
    photo = save(tmp_path / "a.png", dark())
    assert cli("explain", photo, "-m", "merid")[:2] == (0, f"{tmp_path / 'a_explained.png'}\n")
    assert Image.open(tmp_path / "a_explained.png").width > 1000
    assert "already exists" in cli("explain", photo)[2]
    assert "the photo itself" in cli("explain", photo, "-o", photo, "--overwrite")[2]


class Mapped(zoo.Backbone):
    def predict(self, image, context):
        ripple = 1e-3 * torch.rand_like(image[:, :1])
        ramp = torch.linspace(0, 1, image.shape[3]).expand_as(ripple)
        return image, {
            "gain": 3 + ripple,
            "glow": 40 + ripple,
            "transmission": ramp,
            "need": torch.full((1,) * 4, 0.8166),
        }


def test_maps_have_plain_captions_and_a_key_and_a_constant_one_looks_constant(tmp_path):
    pictures = zoo.explain(Mapped(), save(tmp_path / "a.png", dark(200, 400)))
    (gain, even), (_, unknown), (transmission, ramp), (need, _) = list(pictures.items())[2:]
    assert (gain, need) == (
        "gain: how many times each part is amplified, 3.0x nearly everywhere",
        "need: how much of the full correction the photo needs, 82%",
    )
    assert transmission.endswith("through the haze, from 9% to 91%")
    assert max(np.ptp(picture[:200], (0, 1)).max() for picture in (even, unknown)) <= 4
    assert np.abs(ramp[208].astype(int) - ramp[100]).max() <= 4  # the key under a ramp is that ramp


def test_the_attention_that_is_drawn_is_the_one_that_is_used():
    module, features = shaken(GaussianBiasAttention(4, heads=1), 1), torch.randn(1, 4, 5, 6).double()
    context = place_gaussians(torch.randn(1, 6, 5, 6), torch.tensor(2.0), {}) | {"image": torch.rand(1, 3, 40, 48)}
    output, maps = module(features, context | {"explaining": torch.tensor(True)})
    values = module.qkv(features[0].permute(1, 2, 0))[..., 8:]
    torch.testing.assert_close(
        module.projection((maps["attention"][0, 0, ..., None] * values).sum((0, 1))), output[0, :, 2, 3]
    )


def test_the_splatted_field_is_the_mean_of_the_weighted_gaussians():
    gaussians = place_gaussians(torch.randn(1, 6, 4, 5), torch.tensor(2.0), {})
    (x, y), (a, b, c), (opacity,) = (part[0].numpy() for part in gaussians.values())
    dx, dy = -0.4 - x, 0.25 - y  # from the pixel in row 2 and column 1
    expected = (opacity * np.exp(-(a * dx**2 + 2 * b * dx * dy + c * dy**2) / 2)).mean()
    assert splatted_field(*gaussians.values())[0, 0, 2, 1] == pytest.approx(expected, abs=1e-4)
