import numpy as np
import pytest
from samples import dark, save, tensor
from skimage.data import chelsea

import zoo
from zoo.ops import psnr


@pytest.mark.parametrize("name", ["merid", "swift-lowlight"])
def test_a_head_learns_a_cameras_colours_and_is_saved(name, tmp_path, cli):
    model = zoo.build(name)

    def wanted(seed):
        return (255 * (model.restore(dark(seed=seed)) / 255) ** 0.7 * (0.9, 0.8, 0.6)).round().astype(np.uint8)

    for seed in range(5):
        save(tmp_path / f"in/{seed}.png", dark(seed=seed))
        save(tmp_path / f"ref/{seed}.png", wanted(seed))
    folders = "--inputs", tmp_path / "in", "--targets", tmp_path / "ref"
    assert cli("adapt", name, *folders, "--steps", 300, "--out", tmp_path / "mine")[0] == 0
    adapted = zoo.build(tmp_path / "mine")
    before, after = (np.abs(each.restore(dark(seed=9)) - wanted(9).astype(int)).mean() for each in (model, adapted))
    assert after < 2 < 10 < before
    assert not adapted.recipe.results.scores


def test_an_adapted_swift_still_leaves_a_good_photo_alone(pairs):
    parent, good = zoo.build("swift-lowlight"), tensor(chelsea())
    adapted = zoo.adapt(parent, pairs / "low", pairs / "low", steps=60)  # a head that undoes the brightening
    assert psnr(adapted(good / 6), parent(good / 6)) < 15
    assert psnr(adapted(good), good) > 35
