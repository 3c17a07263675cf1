import numpy as np
import pytest
import pyvips
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import dark, save, scene, tensor
from scipy.ndimage import uniform_filter

import zoo
from zoo.interfaces.tiling import Tiling
from zoo.restoring.opening import open_engine
from zoo.restoring.pixels import Options, restore_pixels


@pytest.fixture(scope="module")
def model():
    return zoo.build("swift-lowlight")


def degraded(model, pixels):
    return pixels * 0.5 + 0.42 if model.task == "dehaze" else pixels / 7


@pytest.mark.parametrize("name", zoo.list_models())
def test_every_model_takes_any_size(name):
    model = zoo.build(name)
    for size in ((1, 1), (1, 40), (17, 3), (33, 47)):
        image = torch.rand(2, 3, *size)
        output = model(image)
        assert output.shape == image.shape
        assert 0 <= output.min() <= output.max() <= 1
        torch.testing.assert_close(output[1:], model(image[1:]), atol=2e-3, rtol=0)
    assert all(each.ndim == 4 for each in model.explain(image).values())


def test_restore_returns_the_like(model, tmp_path):
    expected = model(tensor(dark()))[0].permute(1, 2, 0).detach().numpy()
    for photo, peak in (
        (dark(), 255),
        (dark() * np.uint16(257), 65535),
        (dark() / 255, 1),
        (dark() / np.float32(255), 1),
    ):
        result = model.restore(photo)
        assert result.dtype == photo.dtype
        np.testing.assert_allclose(result / peak, expected, atol=0.51 / max(peak, 10_000 * (peak == 1)) + 1e-5)
    path = save(tmp_path / "a.png", dark())
    for photo in (path, str(path), Image.open(path)):
        assert np.array_equal(model.restore(photo), model.restore(dark()))
        assert isinstance(model.restore(photo), Image.Image)
    np.testing.assert_allclose(model.restore(tensor(dark())[0]).permute(1, 2, 0), expected, atol=1e-5)


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "CMYK", "I;16", "F"])
def test_a_pil_image_keeps_its_mode(model, mode):
    image = Image.fromarray(dark()).convert("L" if mode == "I;16" else "RGB").convert(mode)
    assert model.restore(image.point(lambda value: value / 255) if mode == "F" else image).mode == mode


def test_a_16_bit_colour_file_comes_back_as_an_array(model, tmp_path):
    pixels = dark() * np.uint16(201)
    pyvips.Image.new_from_array(pixels, interpretation="rgb16").write_to_file(tmp_path / "a.png")
    np.testing.assert_array_equal(model.restore(tmp_path / "a.png"), model.restore(pixels), strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (tensor(dark()) * 255, "255"),
        (tensor(dark()).byte(), "float"),
        (tensor(dark()).permute(0, 2, 3, 1), r"\[B,3,H,W\]"),
        (tensor(dark()) * torch.nan, r"in \[0, 1\]"),
    ],
)
def test_a_wrong_tensor_gets_a_clear_error(model, wrong, message):
    for call in (model, model.restore):
        with pytest.raises(zoo.ZooError, match=message):
            call(wrong)


@pytest.mark.parametrize("wrong", [dark() * 1.0, dark().astype(int), dark().transpose(2, 0, 1), dark()[:0], [1]])
def test_a_wrong_array_gets_a_clear_error(model, wrong):
    with pytest.raises(zoo.ZooError):
        model.restore(wrong)


def test_strength_blends_from_no_change(model):
    photo = dark() / 255
    assert np.array_equal(model.restore(dark(), strength=0), dark())
    np.testing.assert_allclose(
        model.restore(photo, strength=0.25), 0.75 * photo + 0.25 * model.restore(photo), atol=1e-6
    )
    with pytest.raises(zoo.ZooError, match="from 0 to 1"):
        model.restore(photo, strength=50)


def test_test_time_augmentation_makes_the_result_turn_with_the_photo(model):
    photo = dark() / 255
    np.testing.assert_allclose(
        model.restore(np.rot90(photo), tta=True), np.rot90(model.restore(photo, tta=True)), atol=1e-5
    )


def test_restoring_leaves_a_model_in_training_as_it_was():
    model = zoo.build("fi-gaussian")
    expected = model.restore(scene())
    assert np.array_equal(model.train().restore(scene()), expected)
    assert model.training


class Centred(zoo.Backbone):
    """Local, but for one global statistic."""

    multiple = 4

    def predict(self, image, context):
        mean = zoo.whole_photo(lambda: image.mean())
        return torch.nn.functional.avg_pool2d(image, 5, 1, 2) - mean + 0.5, {}


@given(st.integers(1, 50), st.integers(1, 50), st.integers(16, 70), st.sampled_from([0, 5, 16, 40]))
def test_any_tiling_of_a_local_model_equals_the_whole(height, width, tile, blend):
    model, photo = Centred(), scene(4 * height, 4 * width) / 255
    model.tiling = Tiling(margin=2, blend=blend)
    np.testing.assert_allclose(model.restore(photo, tile=tile), model.restore(photo), atol=1e-5)


@pytest.mark.parametrize("name", ["swift-lowlight", "swift-dehaze"])
def test_swift_is_tiled_exactly_by_torch_and_by_its_shipped_graph(name):
    model, engine = zoo.build(name), open_engine(name)
    noise = np.random.default_rng(0).normal(0, 0.01, (301, 413, 3))
    photo = (degraded(model, scene(301, 413) / 255) + noise).clip(0, 1)
    whole = model(tensor(photo * 255).float())[0].permute(1, 2, 0).detach().numpy()
    assert (type(engine).__name__, engine.tiling.margin) == ("OnnxEngine", model.tiling.margin)
    for tiled in (model.restore(photo, tile=100), restore_pixels(engine, photo, Options(tile=100))):
        assert np.abs(tiled - whole).max() < 0.1 / 255


@pytest.mark.parametrize("name", ["glfs", "glfs-unpaired", "merid", "fi-gaussian"])
def test_tiles_of_a_model_with_global_statistics_show_no_seams(name):
    model = zoo.build(name)
    ramp = np.add.outer(np.linspace(0, 0.2, 320), np.linspace(0.1, 0.7, 768))[..., None] * (1, 0.9, 0.8)
    whole, tiled = (255 * model.restore(degraded(model, ramp), tile=tile) for tile in (None, 256))
    assert np.abs(uniform_filter(tiled - whole, (32, 32, 1))).max() < 3
    assert np.abs(np.diff(tiled - whole, axis=1)[16:-16, 16:-16].mean(0)).max() < 1
