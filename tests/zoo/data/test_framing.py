import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import scene, tensor
from torch.nn import functional as F

import zoo
from zoo import Augment, Framing

sides, seeds = st.integers(1, 90), st.integers(0, 999)


@given(st.lists(st.tuples(sides, sides), min_size=1, max_size=3), seeds, st.integers(1, 3), st.floats(0.1, 3))
def test_every_photo_gives_an_aligned_crop_of_the_size_asked(shapes, seed, patches, scale):
    augment = Augment(crop=(16, 24), patches=patches, scale=(scale, 1), rotate=True, reframe=0.5)
    photos = [scene(*shape) for shape in shapes]
    crop = Framing(augment).draw(np.random.default_rng(seed), photos).crop
    assert crop.cut(photos).shape == (len(photos), 3, 16, 24)
    torch.testing.assert_close(crop.cut([255 - photo for photo in photos]), 1 - crop.cut(photos))


@given(seeds)
def test_the_window_says_where_the_crop_is_in_the_thumbnail(seed):
    photos = [scene(64, 64)]
    frames = Framing(Augment(crop=(16, 24), rotate=True), thumbnail=64).draw(np.random.default_rng(seed), photos)
    left, top, width, height = (frames.window[0] * 64).round().int().tolist()
    assert torch.equal(
        frames.overview.cut(photos)[..., top : top + height, left : left + width], frames.crop.cut(photos)
    )


@given(seeds, st.floats(0.5, 1), st.integers(1, 3))
def test_a_grid_knows_where_its_pixels_are(seed, scale, patches):
    ramps = np.dstack(np.meshgrid((np.arange(200) + 0.5) / 200, (np.arange(100) + 0.5) / 100))
    augment = Augment(crop=24, scale=(scale, scale), patches=patches, flip=False)
    crop = Framing(augment).draw(np.random.default_rng(seed), [ramps]).crop
    places = torch.cat(torch.broadcast_tensors(crop.x, crop.y), 1)
    torch.testing.assert_close(crop.cut([ramps]), places, atol=0.006, rtol=0)


def test_a_small_photo_is_enlarged_bilinearly():
    photo = scene(8, 12)
    crop = Framing(Augment(crop=(16, 24), scale=(2, 2), flip=False)).draw(np.random.default_rng(0), [photo]).crop
    torch.testing.assert_close(crop.cut([photo]), F.interpolate(tensor(photo), scale_factor=2, mode="bilinear"))


@pytest.mark.parametrize("augment", [Augment(patches=2), Augment(mixup=0.1)])
def test_a_model_with_a_thumbnail_refuses_mosaics_and_blends(augment):
    with pytest.raises(zoo.ZooError, match=r"augment\.patches=1 and augment\.mixup=0"):
        Framing(augment, thumbnail=128)
