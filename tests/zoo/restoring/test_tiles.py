from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import dark, scene, tensor
from scipy.ndimage import uniform_filter

import zoo
from zoo.engines.torch_engine import TorchEngine
from zoo.ops.global_statistics import recording, replaying
from zoo.restoring.opening import open_engine
from zoo.restoring.options import Options
from zoo.restoring.pixels import decide, restore_pixels
from zoo.restoring.samples import survey_sample


def degraded(model, pixels):
    return pixels * 0.5 + 0.42 if model.task == "dehaze" else pixels / 7


def untiled(model, photo):
    return model(tensor(photo * 255).float())[0].permute(1, 2, 0).detach().numpy()


class Centred(zoo.Backbone):
    """Local, but for one global statistic."""

    multiple = 4

    def predict(self, image, context):
        mean = zoo.whole_photo(lambda: image.mean())
        return torch.nn.functional.avg_pool2d(image, 5, 1, 2) - mean + 0.5, {}


@given(st.integers(1, 50), st.integers(1, 50), st.integers(16, 70), st.sampled_from([0, 5, 16, 40]))
def test_any_tiling_of_a_local_model_equals_the_whole(height, width, tile, blend):
    model, photo = Centred(), scene(4 * height, 4 * width) / 255
    model.tiling = zoo.Tiling(margin=2, blend=blend)
    np.testing.assert_allclose(model.restore(photo, tile=tile), model.restore(photo), atol=1e-5)


def test_tiles_that_disagree_are_cross_faded():
    class Placed(zoo.Backbone):
        tiling = zoo.Tiling(size=32, whole=32, margin=0, blend=8)

        def predict(self, image, context):
            return torch.full_like(image, 0.4) * (context["window"][0, :2] > 0).sum(), {}

    ramp = 0.4 * np.r_[np.zeros(32), (np.arange(8) + 0.5) / 8, np.ones(24)]
    np.testing.assert_allclose(Placed().restore(scene(64, 64) / 255)[..., 0], np.add.outer(ramp, ramp), atol=1e-6)


@pytest.mark.parametrize("name", ["swift-lowlight", "swift-dehaze"])
def test_swift_is_tiled_exactly_by_torch_and_by_its_graphs(name):
    model, engine = zoo.build(name), open_engine(name)
    noise = np.random.default_rng(0).normal(0, 0.01, (201, 213, 3))
    photo = (degraded(model, scene(201, 213) / 255) + noise).clip(0, 1)
    assert (type(engine).__name__, replace(engine.tiling, whole=model.tiling.whole)) == ("OnnxEngine", model.tiling)
    engine.workers = 3
    for tiled in (model.restore(photo, tile=100), restore_pixels(engine, photo, Options(tile=100))):
        assert np.abs(tiled - untiled(model, photo)).max() < 0.1 / 255


def test_one_frames_decisions_can_serve_another():
    model, photo = zoo.build("swift-lowlight"), dark()
    for engine in (open_engine("swift-lowlight"), TorchEngine(model)):
        decisions = decide(engine, photo)
        np.testing.assert_allclose(decisions["gain"], model.explain(tensor(photo))["gain"], rtol=1e-3)
        own, borrowed = (restore_pixels(engine, photo // 2, Options(), decisions=given) for given in (None, decisions))
        assert borrowed.mean() < 0.85 * own.mean()


@pytest.mark.parametrize("whole", [768, 128], ids=["surveyed whole", "surveyed by a sample"])
def test_a_head_with_a_global_statistic_tiles_right_on_swift(whole, tmp_path):
    model = zoo.build("swift-lowlight")
    model.recipe = model.recipe.changed({"head": {"type": "SqueezeExcitation"}})
    model.head = model.recipe.head.build(channels=3)
    for weight in model.head.parameters():
        weight.data *= 4
    photo = dark(160, 240) / 255 * np.linspace(0.2, 1.5, 240)[:, None]
    engine = open_engine(zoo.save(model, tmp_path))
    engine.tiling = replace(engine.tiling, whole=whole)
    assert np.abs(restore_pixels(engine, photo, Options(tile=80)) - untiled(model, photo)).max() < 0.5 / 255
    with pytest.raises(zoo.ZooError, match="no tile graph"):
        zoo.export(model, tmp_path / "tile.onnx", tile=True)


def test_a_statistic_within_a_statistic_keeps_the_rest_in_step():
    def statistics(start):
        return zoo.whole_photo(lambda: zoo.whole_photo(lambda: start) + 1), zoo.whole_photo(lambda: start + 2)

    with recording() as recorded:
        statistics(0)
    with replaying(recorded):
        assert statistics(10) == (1, 2)


@pytest.mark.parametrize("name", ["glfs", "merid", "fi-gaussian"])
def test_a_photo_too_large_to_be_seen_whole_shows_no_seams(name):
    model = zoo.build(name)
    ramp = np.add.outer(np.linspace(0, 0.2, 160), np.linspace(0.1, 0.7, 640))[..., None] * (1, 0.9, 0.8)
    photo, sizes = degraded(model, ramp), []
    whole = 255 * untiled(model, photo)
    model.tiling, predict = replace(model.tiling, size=224, whole=256), model.predict
    model.predict = lambda image, context: sizes.append(image[0, 0].numel()) or predict(image, context)
    error = 255 * model.restore(photo) - whole
    assert max(sizes) < ramp[..., 0].size
    assert np.abs(uniform_filter(error, (32, 32, 1))).max() < 5
    assert np.abs(np.diff(error, axis=1)[16:-16, 16:-16].mean(0)).max() < 1


def test_a_survey_keeps_a_photos_texture_and_adds_no_seams():
    y, x = np.mgrid[:1024, :1024, :1][:2]
    ramp, ripples = (x + y) / 2048, 0.5 + 0.3 * np.sin(x / 2)

    def steepest(sample):
        assert sample.shape == (256, 256, 1)
        return np.quantile(np.abs(np.diff(sample, axis=1)), [0.9, 1])

    assert steepest(survey_sample(ramp, 256))[1] < 0.003  # a mosaic would step by 0.19
    assert steepest(survey_sample(ripples, 256))[0] < 0.16  # every fourth pixel would step by 0.5


def test_a_report_can_stop_the_work():
    engine, shares = open_engine("swift-lowlight"), []
    restore_pixels(engine, dark(), Options(tile=32, exposure=1), report=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        restore_pixels(engine, dark(), Options(tile=32), report=lambda share: share / 0)
