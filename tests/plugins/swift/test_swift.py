import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import save, scene
from torch.nn import functional as F
from zoo_plugins.swift.darkness import SyntheticDarkness
from zoo_plugins.swift.guide import _dilated, halved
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


def darkened(folder, pixels, size=32, **settings):
    save(folder / "a.png", pixels)
    framing = Framing(Augment(crop=32), thumbnail=64)
    return SyntheticDarkness(folder, **settings).draw_batch(np.random.default_rng(0), framing, size)


def means(images):
    return images.mean((1, 2, 3))


def test_synthetic_darkness_is_darker_and_in_range(tmp_path):
    batch = darkened(tmp_path, scene(), stamps=0.2)
    assert all(0 <= values.min() <= values.max() <= 1 for values in batch.values())
    assert (means(batch["thumbnail"]) < means(batch["thumbnail_target"])).all()


def test_a_crop_is_darkened_as_its_thumbnail_is(tmp_path):
    batch = darkened(tmp_path, scene(64, 64), jpeg=0)
    for index, window in enumerate((batch["window"] * 64).round().int().tolist()):
        left, top, width, height = window
        under = batch["thumbnail_target"][index, :, top : top + height, left : left + width]
        torch.testing.assert_close(batch["target"][index], under)


def test_a_dark_photo_with_no_lamps_is_taught_full_brightness(tmp_path):
    batch = darkened(tmp_path, scene() // 3 * 2, level=(0.025, 0.03), night=0, backlit=0)
    assert means(batch["thumbnail_target"]).min() > 0.39


def test_the_policy_leaves_a_good_photo_lifts_a_backlit_one_and_keeps_a_night_black(tmp_path):
    def taught(pixels, night=0):
        batch = darkened(tmp_path, pixels, 1, untouched=1, night=night)
        return batch["thumbnail"][0], batch["thumbnail_target"][0]

    torch.testing.assert_close(*taught(scene()), atol=1e-4, rtol=0)
    rows = np.arange(48)[:, None, None]
    before, after = taught(np.where(rows < 28, 225, scene() // 5).astype(np.uint8))
    assert after[:, 48:].mean() > 2.3 * before[:, 48:].mean()
    torch.testing.assert_close(after[:, :28], before[:, :28], atol=0.01, rtol=0)
    before, after = taught(np.where(rows < 36, 1, scene()).astype(np.uint8), night=1)
    assert after[:, :40].max() < 3 / 255
    assert after[:, 52:].mean() > before[:, 52:].mean()


def test_the_guides_pooling_is_torchs():
    image = torch.rand(2, 1, 12, 12)
    torch.testing.assert_close(halved(image, torch.maximum), F.max_pool2d(image, 2))
    torch.testing.assert_close(_dilated(image), F.max_pool2d(image, 5, 1, 2))
