import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import scene

from zoo.interfaces.framing import Augment, Framing

sides, seeds = st.integers(1, 90), st.integers(0, 999)


@given(sides, sides, seeds, st.integers(1, 3), st.floats(0.1, 3))
def test_every_photo_gives_an_aligned_crop_of_the_size_asked(height, width, seed, patches, scale):
    augment = Augment(crop=(16, 24), patches=patches, scale=(scale, 1), rotate=True, reframe=0.5)
    frame, photo = Framing(augment).draw(np.random.default_rng(seed), height, width), scene(height, width)
    example = frame.example(frame.cut(255 - photo), frame.cut(photo))
    assert example["input"].shape == (3, 16, 24)
    torch.testing.assert_close(example["input"], 1 - example["target"])


@given(seeds)
def test_the_window_says_where_the_crop_is_in_the_thumbnail(seed):
    frame = Framing(Augment(crop=16, rotate=True), thumbnail=64).draw(np.random.default_rng(seed), 64, 64)
    values = frame.cut(scene(64, 64))
    example = frame.example(values, values)
    left, top, width, height = (example["window"] * 64).round().int().tolist()
    assert torch.equal(example["thumbnail"][:, top : top + height, left : left + width], example["input"])
