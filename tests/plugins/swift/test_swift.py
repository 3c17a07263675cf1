import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import save, scene
from torch.nn import functional as F
from zoo_plugins.swift.darkness import SyntheticDarkness
from zoo_plugins.swift.network import sample_window, tone

from zoo.interfaces.framing import Augment, Framing


@given(st.integers(0, 30), st.integers(0, 30), st.integers(1, 30), st.integers(1, 20))
def test_a_window_is_a_crop_of_the_bilinear_enlargement(left, top, width, height):
    maps = torch.randn(1, 2, 8, 8, generator=torch.Generator().manual_seed(0))
    window = torch.tensor([[left / 60, top / 50, width / 60, height / 50]])
    expected = F.interpolate(maps, (50, 60), mode="bilinear")[..., top : top + height, left : left + width]
    torch.testing.assert_close(sample_window(maps, window, height, width), expected, atol=1e-4, rtol=0)


def test_the_tone_curve_inverts_haze_and_can_keep_white():
    clear, transmission, gain = torch.linspace(0, 1, 9), torch.tensor(0.4), torch.tensor(8.0)
    hazy = clear * transmission + 0.9 * (1 - transmission)
    torch.testing.assert_close(tone(hazy, 1 / transmission, 0.9 * (1 - 1 / transmission), 0 * gain), clear)
    lifted = tone(clear, gain, 0 * gain, gain - 1)
    assert (lifted[0], lifted[-1]) == (0, 1)
    assert (lifted.diff() > 0).all()


def test_synthetic_darkness_is_darker_and_in_range(tmp_path):
    save(tmp_path / "a.png", scene())
    source, rng = SyntheticDarkness(tmp_path), np.random.default_rng(0)
    for _ in range(30):
        example = source.draw(rng, Framing(Augment(crop=32), thumbnail=16))
        assert all(0 <= each.min() <= each.max() <= 1 for each in example.values())
        assert example["thumbnail"].mean() < example["thumbnail_target"].mean()
