import numpy as np
import pytest
import torch
from scipy import ndimage
from scipy.spatial.distance import cosine
from skimage.measure import block_reduce
from zoo_plugins.glfs import losses
from zoo_plugins.glfs.cycle import Cycle, History

import zoo

OUTPUT, TARGET = np.random.default_rng(0).random((2, 3, 32, 48))


def value(loss, **more):
    tensors = {"output": OUTPUT, "target": TARGET} | more
    return pytest.approx(loss({name: torch.tensor(each)[None] for name, each in tensors.items()}).item(), rel=1e-4)


def test_adversarial_is_equation_30():
    assert value(losses.Adversarial(), output_scores=[0.5, 1.5], darkened_scores=[-1.0, 1.0]) == 0.25 + 2


def test_exposure_and_spatial_consistency_are_equation_34():
    assert value(losses.Exposure()) == np.mean((block_reduce(OUTPUT, (3, 16, 16), np.mean) - 0.55) ** 2)
    ours, theirs = (block_reduce(each, (3, 4, 4), np.mean)[0] for each in (OUTPUT, TARGET))
    directions = [np.diff(np.rot90(ours, turns)) - np.diff(np.rot90(theirs, turns)) for turns in range(4)]
    assert value(losses.SpatialConsistency()) == sum(np.mean(each**2) for each in directions)


def test_colour_angle_is_equation_35_and_ignores_brightness():
    expected = np.mean([cosine(a, b) for a, b in zip(OUTPUT.reshape(3, -1).T, TARGET.reshape(3, -1).T, strict=True)])
    assert value(losses.ColourAngle()) == expected
    assert value(losses.ColourAngle(), output=5 * OUTPUT) == expected


def test_grey_world_is_the_spread_of_the_channel_means():
    assert value(losses.GreyWorld(), output=np.array([0.1, 0.2, 0.5])[:, None, None]) == 0.01 + 0.09 + 0.16


def test_luminance_edge_is_equations_36_to_38():
    def magnitude(image):
        luma = np.tensordot([0.299, 0.587, 0.114], image, 1)
        return np.hypot(ndimage.sobel(luma, 0), ndimage.sobel(luma, 1))[1:-1, 1:-1]

    assert value(losses.LuminanceEdge()) == np.abs(magnitude(OUTPUT) - magnitude(TARGET)).mean()


def test_total_variation_is_equation_39():
    assert value(losses.TotalVariation("opacity"), opacity=np.add.outer([0.0, 2, 4], [0, -3])[None]) == 5


def test_the_history_holds_fifty_and_then_swaps_about_half():
    history, images = History(50), torch.arange(1050.0)[:, None]
    shown = history(images)
    assert len(history.images) == 50
    assert torch.equal(shown[:50], images[:50])
    assert 450 < (shown < images).sum() < 550


def test_the_cycle_routes_each_image_through_the_right_generators():
    class Affine(zoo.Backbone):
        def __init__(self, gain, offset):
            super().__init__()
            self.gain, self.offset = gain, offset

        def predict(self, image, context):
            return self.gain * image + self.offset, {}

    def objective(tensors):
        return {name: tensors[name].mean().item() for name in tensors if "scores" not in name}

    generators = Cycle(Affine(2, 0), objective, lambda: Affine(1, -1), width=2).phases()["generators"]
    seen, _ = generators({"input": torch.full((1, 3, 8, 8), 10.0), "target": torch.full((1, 3, 8, 8), 100.0)})
    assert seen == {
        **{"input": 10, "output": 20, "input_cycle": 19, "input_identity": 9},
        **{"target": 100, "darkened": 99, "target_cycle": 198, "target_identity": 200},
    }
